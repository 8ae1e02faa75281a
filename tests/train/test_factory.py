"""Networks, encoders and learners that are named by specs or given as objects."""

import pickle
import shutil
from pathlib import Path

import pytest

from helpers import SAMPLES
from train.tiny_runs import TINY, resumes_exactly, same, stop_at, tiny, train_and_copy
from wizard_agents import load
from wizard_agents.arena import match
from wizard_env import Rules, Tables, WizardError
from wizard_train import Config, Run, load_config, resume, train
from wizard_train.experiments import Comparison
from wizard_train.experiments.sweeping import plan_seeds

CUSTOM = {
    "learner": "my.py:Peeking(weight=0.25)",
    "encoder": "my.py:with_trump(scale=4)",
    "network": TINY["network"] | {"kind": "my.py:Remembers(dropout=0.5)"},
    "carry_scores": True,
    "opponents": {"self": 1, "past": 1},
}
SHORT = {"rules": Rules(schedule=(1, 3)), "games": 4}


@pytest.fixture(autouse=True)
def my_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(Path(__file__).with_name("users_parts.py"), "my.py"))


def stopped(config, folder):
    with pytest.raises(KeyboardInterrupt):
        train(config, folder, progress=stop_at(3))
    return Run(folder)


def test_a_replay_buffer_keeps_further_inputs_through_a_resume():
    assert resumes_exactly(tiny(**CUSTOM | {"learner": "my.py:Huber"}), "run")


def test_custom_parts_resume_exactly_but_changed_code_is_refused_and_lost_code_restored(my_file):
    straight, folder = train_and_copy(tiny(**CUSTOM), "run")
    assert (straight.metrics()["weight"] == 0.25).all()
    assert same(resume(shutil.copytree(folder, "unchanged")), straight)
    my_file.write_text(my_file.read_text().replace("/ 100", "/ 200"))
    with pytest.raises(WizardError, match=r"stopped: the code in my\.py has changed [^;]*$"):
        resume(folder)
    my_file.unlink()
    assert same(resume(folder), straight)


def test_a_run_plays_its_own_copy_and_only_with_trust(my_file):
    train(tiny(updates=1, **CUSTOM), "run")
    my_file.write_text("raise SystemExit")
    (copy,) = Path("run").glob("code/*/my.py")
    trained = copy.read_bytes()
    copy.write_text(f"{copy.read_text()}\nopen('ran', 'w').close()")
    with pytest.raises(WizardError, match=r'"run\(trust_code=true\)"'):
        load("run")
    with pytest.raises(WizardError, match="has been edited since the run was trained"):
        load("run(trust_code=true)")
    assert not Path("ran").exists()
    copy.write_bytes(trained)
    agent, view = load("run(trust_code=true)"), Tables(4, SHORT["rules"]).view()
    shutil.copytree("run", "moved (1)")
    for path in ("run/", "moved (1)"):
        assert (load(f"{path}(trust_code=true)").scores(view) == agent.scores(view)).all()
    assert (pickle.loads(pickle.dumps(agent)).scores(view) == agent.scores(view)).all()
    assert match("search(network='run(trust_code=true)', worlds=2)", agent, **SHORT).games == 4
    later = train(tiny(updates=1, carry_scores=True, start="run(trust_code=true)"), "later")
    assert later.manifest()["code"].keys() == {"network", "encoder"}


def test_a_named_file_and_an_edited_copy_count_on_resume():
    Path("tuned.py").write_text(
        "from wizard_train import PPO\n"
        "class Tuned(PPO):\n"
        "    def __init__(self, *usual, table): super().__init__(*usual)\n"
    )
    Path("table.txt").write_text("1")
    run = stopped(tiny(learner="tuned.py:Tuned(table='table.txt')"), "run")
    Path("table.txt").write_text("2")
    with pytest.raises(WizardError, match=r"table\.txt has changed"):
        resume(run.folder)
    Path("table.txt").write_text("1")
    (copy,) = run.folder.glob("code/*/tuned.py")
    copy.write_text("# edited")
    with pytest.raises(WizardError, match=r"tuned\.py has been edited"):
        resume(run.folder)


def test_seeds_do_not_go_on_from_a_start_that_has_changed():
    train(tiny(updates=1), "first")
    plan_seeds(tiny(updates=1, start="first"), 2, Path("seeds"))
    done, waiting = Run("seeds").seeds()
    resume(done.folder)
    shutil.copy(train(tiny(updates=1, seed=5), "other").weights, "first")
    resume(done.folder)
    with pytest.raises(WizardError, match="the start has changed"):
        resume(waiting.folder)


def test_a_custom_learner_alone_needs_no_trust():
    assert match(train(tiny(learner="my.py:Huber"), "run").folder, "rule", **SHORT).games == 4


def test_a_learners_metric_does_not_replace_the_runs_own():
    metrics = train(tiny(learner="my.py:Chatty", updates=1), "run").metrics()
    assert metrics[["update", "learner_update"]].to_numpy().tolist() == [[1, 0.5]]


def test_copies_of_one_file_are_one_method():
    Path("elsewhere").mkdir()
    for seed, file in enumerate(["my.py", shutil.copy("my.py", "elsewhere")]):
        train(tiny(learner=f"{file}:Peeking", updates=1, seed=seed), f"runs/number{seed}")
    assert Comparison("runs").summary()["seeds"].tolist() == [2]


def test_a_tournament_of_checkpoints_says_that_it_does_not_compare_methods(wizard, no_report):
    for seed in (1, 2):
        train(tiny(updates=1, seed=seed), f"run{seed}")
    assert "checkpoints, not methods" in wizard("tournament run1 run2 --games 8 --schedule 2")


def test_flags_name_parts_for_several_seeds_and_the_hint_has_the_trust(wizard):
    flags = "--updates 1 --episodes 8 --workers 1 --rules.schedule 2 --evaluation.games 4"
    flags += " --encoder my.py:with_trump --learner ppo(clip=0.3) --seeds 2 --out band"
    assert "match 'band/seed-0(trust_code=true)'" in wizard(f"train quick {flags}")
    assert Run("band/seed-1").config().ppo.clip == 0.3


def test_a_configs_file_is_found_beside_it(tmp_path):
    Path("paper").mkdir()
    shutil.copy("my.py", "paper")
    Path("paper/run.toml").write_text('learner = "my.py:Huber"')
    assert load_config("paper/run.toml").learner == f"{tmp_path / 'paper/my.py'}:Huber"


def test_built_in_parts_are_stored_by_their_full_names():
    config = Config(learner="dqn(batch=8)", encoder="canonical", network={"kind": "mlp(depth=3)"})
    assert (config.learner, config.encoder, config.network.kind) == ("dqn", "canonical-v2", "mlp")
    assert (config.dqn.batch, config.network.depth) == (8, 3)


@pytest.mark.parametrize(
    ("role", "spec", "message"),
    [
        ("learner", "poo", "did you mean 'ppo'"),
        ("learner", "ppo(clp=1)", "clp"),
        ("learner", "gone.py:Huber", r"gone\.py"),
        ("learner", "my.py", r"as in my\.py:Mine"),
        ("learner", "my.py:Hubert", "did you mean 'Huber'"),
        ("learner", "my.py:Typo", "is no learner"),
        ("learner", "my.py:Peeking(wieght=1)", "did you mean 'weight'"),
        ("learner", "my.py:Forgetful", "numpy.ndarray.*could not be resumed"),
        ("learner", "my.py:Careless", "illegal action"),
        ("learner", "my.py:Unreduced", r"Unreduced.loss has the shape \[7\]"),
        ("learner", "my.py:Undeclared", r"give the learner `privileged = \('hands',\)`"),
        ("kind", "my.py:Huber", "is no network"),
        ("kind", "my.py:Blind", "does not list 'features'"),
        ("encoder", "my.py:one_row", r"shape \(1, 5\).*a row for each table"),
        ("encoder", "my.py:with_trump(scal=1)", "did you mean 'scale'"),
        ("kind", "my.py:Remembers(dropuot=1)", "dropuot"),
        ("kind", "my.py:Remembers", "carry_scores"),
        ("kind", "my.py:Extra", "_extra_state is a dict, and only tensors are saved"),
        ("kind", "my.py:Typo", "did you mean 'history'"),
        ("kind", "my.py:Cheat", "privileged input 'hands'"),
        ("kind", "my.py:Reaches", r"no input 'hands'.*my\.py"),
        ("kind", "my.py:Dense", r"scores of shape \[7, 79\]"),
        ("kind", "my.py:Column", r"values of shape \[7, 1\], where \[7\]"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(role, spec, message):
    changes = {"network": {role: spec}} if role == "kind" else {role: spec}
    with pytest.raises(WizardError, match=message):
        train(tiny(**changes), "run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ({"learner": dict}, "dict is no learner"),
        ({"network": lambda: 3}, "is no network"),
        ({"network": lambda: 1 / 0}, r"raised ZeroDivisionError.*test_factory\.py"),
        ({"encoder": "canonical"}, "not a class or a function"),
    ],
)
def test_objects_are_checked_as_specs_are(objects, message):
    with pytest.raises(WizardError, match=message):
        train(tiny(), "run", **objects)
    assert not Path("run").exists()


def test_the_seeds_of_an_exploiter_start_as_a_target_that_has_its_own_network():
    train(tiny(updates=1, network=TINY["network"] | {"kind": "my.py:Masked"}), "target")
    config = tiny(updates=1, exploit="target(trust_code=true)", exploit_games=4)
    plan_seeds(config, 1, Path("seeds"))
    assert same(resume("seeds/seed-0"), train(config, "alone"))


def test_the_version_2_sample_plays_and_resumes_with_its_own_code():
    run = Run(shutil.copytree(SAMPLES / "run-v2", "run"))
    assert match("run(trust_code=true)", "rule", **SHORT).games == 4
    assert resume(run.folder, trust_code=True).metrics()["update"].tolist() == [1, 2, 3, 4]


def test_a_network_with_an_attention_mask_is_loaded_again():
    train(tiny(updates=1, network={"kind": "my.py:Masked"}), "run")
    assert load("run(trust_code=true)").network.mask.tolist() == [[0, -float("inf")], [0, 0]]


def test_a_subclass_takes_the_shape_of_its_start_and_resumes_with_it():
    own = {"kind": "my.py:Remembers"}
    config = tiny(network=own, start="champion", carry_scores=True, optimizer={"steps": 1})
    first = resume(stopped(config, "first").folder)
    assert first.config().network.shape == {"width": 384, "depth": 4, "head": 64}
    second = train(tiny(network=own, start="first", carry_scores=True, updates=1), "second")
    assert second.config().network.width == 384
