"""Growth with the trials and with n, after compiling; and the memory of the whole process."""

from benchmarks.timing import fresh, print_header, print_row

RUNS = [(1000, 10**5), (1000, 10**6), (10**4, 10**5), (10**7, 256)]


def main():
    print_header("Problem", *(f"n = {n:,}, {trials:,} trials" for n, trials in RUNS))
    for problem in "Rays()", "Thresholds(0.1)", "Intervals(5)":
        call = f"simulate.deviations(problems.{problem}, n={{}}, trials={{}}, progress=False)"
        runs = [
            fresh(call.format(n, trials), call.format(min(n, 300_000), 1)) for n, trials in RUNS
        ]
        print_row(problem, *(f"{seconds:.2f} s, {peak:.0f} MB" for seconds, peak in runs))
