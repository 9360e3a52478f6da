import pandas as pd
import pytest

from vjax import bounds, plot, problems, simulate

ODD_NAME = r"_my $\bound$"


@pytest.fixture(scope="module")
def study():
    chosen = ["vc_1979", bounds.dkw.with_options(name=ODD_NAME), "binomial_unadjusted"]
    return simulate.tightness(problems.Rays(), chosen, n=[300, 30], trials=1000)


def curves(axes):
    legend = [text.get_text() for text in axes.get_legend().get_texts()]
    return dict(zip(legend, axes.get_lines(), strict=False))


def test_each_bound_is_drawn_beside_the_truth_of_its_own_statistic(study):
    figure, frame = study.plot(), study.to_frame().sort_values("n")
    two_sided, consistent = map(curves, figure.axes)
    rows = frame[frame["bound"] == "vc_1979"]
    assert list(two_sided["vc_1979"].get_xdata()) == [30, 300]
    assert list(two_sided["vc_1979"].get_ydata()) == list(rows["value"])
    assert list(two_sided["true quantile"].get_ydata()) == list(rows["quantile"])
    assert "violated" in consistent
    assert "violated" not in two_sided
    assert len(two_sided) == 3  # Matplotlib would drop a name that starts with an underscore
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_ratios_are_those_of_the_largest_sample(study):
    frame = study.to_frame()
    axes = plot.ratios(frame).axes[0]
    assert list(axes.get_lines()[-1].get_xdata()) == list(frame[frame["n"] == 300]["ratio"])


def test_a_problem_with_smaller_samples_keeps_its_ratios(study):
    frame = study.to_frame()
    figure = plot.ratios(pd.concat([frame, frame[frame["n"] == 30].assign(problem="small")]))
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert labels == ["Rays(), $n$ = 300", "small, $n$ = 30"]


def test_a_study_with_no_known_quantile_says_so():
    frame = simulate.tightness(problems.Rays(), "dkw", n=10, trials=5, eta=[0.01, 0.1]).to_frame()
    for figure in plot.tightness(frame), plot.ratios(frame):
        assert figure._repr_png_()
        assert all("more trials" in axes.texts[0].get_text() for axes in figure.axes)


def test_problems_are_not_mixed_in_one_panel(study):
    frame = study.to_frame()
    with pytest.raises(ValueError, match="one problem at a time"):
        plot.tightness(pd.concat([frame, frame.assign(problem="other")]))
