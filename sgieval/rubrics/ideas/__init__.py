"""What the rubrics for research ideas share: reading an idea, and measuring its relevance and novelty."""
