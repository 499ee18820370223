"""SGI-Bench's leaderboard."""

from sgieval.rubrics.figures import Column, Leaderboard

SGI_BENCH = Leaderboard(
    name="SGI-Bench",
    total="SGI-Score",
    columns=(
        Column(rubric="deep_research", title="research", official="exact_match", rows=318),
        Column(rubric="idea_generation", title="idea", official="final_score", scale=1, rows=315),
        Column(rubric="dry_experiment", title="dry", official="PassAll@5", rows=271),
        Column(rubric="wet_experiment", title="wet", official="final_score", rows=68, can_crash=True),
        Column(rubric="experimental_reasoning", title="reasoning", official="MCA", rows=291),
    ),
)
