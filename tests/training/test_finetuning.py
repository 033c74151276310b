import json
import shutil

from vantage3d.inference.store import ModelStore


def test_fine_tuning_teaches_new_nouns_that_hold_in_other_rooms(rooms, other_rooms, offline, tmp_path):
    def accuracy(store):
        evaluate = ("evaluate", "sentences", "--data", other_rooms, "--report", tmp_path / "report.html")
        return json.loads(offline(*evaluate, "--model-store", store))["accuracy"]

    others = shutil.ignore_patterns("vppnet", "ensemble", "detector")
    base = shutil.copytree(ModelStore.shipped().root, tmp_path / "base", ignore=others)
    runs = ("--runs", tmp_path / "runs")
    offline("train", "finetune", "--data", rooms, *runs, "--model-store", base, "--steps", 36, "--batch-size", 24)
    offline("export", *runs, "--to", tmp_path / "tuned", "--base", base, "--format", "torchscript")
    assert accuracy(base) < 60
    assert accuracy(tmp_path / "tuned") > 85
    before, after = (ModelStore(root).entry("viewrefer").manifest for root in (base, tmp_path / "tuned"))
    assert (after.licence, after.config["calibration"]) == (before.licence, before.config["calibration"])
