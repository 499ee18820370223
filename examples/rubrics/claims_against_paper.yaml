name: claims_against_paper
description: Whether a summary's claims hold in the attached paper.
guidance: The response makes claims about the attached paper. Quote the paper for each that you check.

criteria:
  - name: numbers
    instruction: Every number in the response is in the paper, or follows from it. Recompute those that follow.
    tools: [files, python]
    weight: 2
    required: true

  - name: support
    instruction: How far does the paper support the response's conclusions?
    scale: [unsupported, partly supported, supported]
    tools: [files]
    weight: 2

  - name: overstated
    instruction: The response states as certain or general what the paper gives as tentative or limited.
    tools: [files]
    weight: -1
