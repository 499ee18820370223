# From the repository's root:
#   lm_eval --include_path examples/lm_eval --tasks science_answers --model ... --log_samples -o results
task: science_answers
dataset_path: json
dataset_kwargs:
  data_files:
    test: examples/lm_eval/questions.jsonl
test_split: test
output_type: generate_until
doc_to_text: "{{question}} End with 'Final answer:' and the value with its unit."
doc_to_target: answer
generation_kwargs:
  until: []
  max_gen_toks: 1024
process_results: !function sgieval.integrations.lm_eval.process_results
metric_list:
  - metric: score
    aggregation: !function sgieval.integrations.lm_eval.mean_score
    higher_is_better: true
  - metric: unscored
    aggregation: !function sgieval.integrations.lm_eval.unscored_share
    higher_is_better: false
