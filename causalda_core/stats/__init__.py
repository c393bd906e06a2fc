"""Statistical building blocks: the maximum mean discrepancy, random seeds and thread limits."""
