name: idea_rigor
description: How rigorous a research idea is, and whether it has been done before.
guidance: The response is a research idea. Judge what it says, not what its author may have meant.

criteria:
  - name: testable
    instruction: It states a hypothesis or aim, and an outcome that would show it to be wrong.
    required: true

  - name: method
    instruction: How well do its steps follow from one another, and suffice to reach its aim?
    scale: 0-10
    weight: 3

  - name: controls
    instruction: How well does it rule out other explanations of the result that it expects?
    weight: 2
    scale:
      none: It has no control or baseline.
      some: It has one, but an obvious confounder remains.
      thorough: Its controls cover the likely confounders.

  - name: measures
    instruction: It names the data that it needs and the quantities that it will measure.

  - name: already done
    instruction: A published work has already done the same. Search for one, and quote its title.
    weight: -3
    tools: [search]
