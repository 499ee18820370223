"""From a row, in any format that is taken, to a Submission."""
