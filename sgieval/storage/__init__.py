"""What is kept between runs and shared between machines: jobs, the cache and rate limits."""
