from vjax.simulate._deviations import deviations
