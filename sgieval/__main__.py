from sgieval.cli.main import app

app(prog_name="sgieval")
