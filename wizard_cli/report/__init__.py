"""The HTML page of a run or a contest, with its plots and exported tables."""
