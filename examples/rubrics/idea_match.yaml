name: idea_match
description: How far a hypothesis covers the key points of a reference hypothesis.

criteria:
  - name: coverage
    instruction: >
      The reference is a research hypothesis. Pick out its key points: the materials, mechanisms and methods that
      it depends on. Rate how far the response covers them. Give 0 if it has none, 3 if it has about half, and 5 if
      it has all and uses each in the same way. What the response adds counts neither for nor against it.
    scale: 0-5
