name: recomputed_analysis
description: A data analysis, with its answer checked by rules and its working recomputed from the attached CSV.
pass_mark: 0.7

criteria:
  - name: final answer
    rubric: answer
    params: {tolerance: 0.02}
    weight: 2

  - name: reproduces
    instruction: >
      Each statistic that the response reports comes out the same, to its stated precision,
      when you compute it from the attached file.
    tools: [python, files]
    weight: 2

  - name: sound method
    instruction: How well does the method suit the question and the data, such as its missing values?
    scale: 0-10
    tools: [python]
