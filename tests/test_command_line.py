"""What reaches a command is what the user typed, or is refused."""

import warnings

import pytest

from corrgan.configuration import compose


@pytest.mark.parametrize("option", ["--fixed", "--entries", "--strengths"])
def test_an_empty_argument_is_not_taken_for_none(command, option):
    result = command("sample", "bounded", "--dim", 3, option, "")
    assert (result.code, result.out) == (2, "")
    assert f"after {option} is empty" in result.err


def test_a_list_of_paths_may_be_longer_than_a_file_s_name():
    paths = [f"candidate_{number}.npy" for number in range(30)]
    assert compose("benchmark", [f"matrices=[{','.join(paths)}]"])["matrices"] == paths


@pytest.mark.parametrize("path", ["runs\\mine\\", "it's", "a\\'b", "2020"])
def test_a_path_stays_as_it_was_typed(path):
    assert compose("benchmark", [f"out={path}"])["out"] == path


@pytest.mark.parametrize(
    ("override", "words"),
    [("+sise=10", "unknown setting: sise"), ("~seed", "missing setting: seed")],
)
def test_a_benchmark_takes_only_its_own_settings(command, override, words):
    result = command("benchmark", override)
    assert result.code == 2
    assert words in result.err


def test_whole_coordinates_are_never_labels_in_silence(command, tmp_path):
    file = tmp_path / "cells.csv"
    line = "sample", "noisy-template", "--positions", file, "--length", 9, "--epsilon", 0
    file.write_text("R,A,S\n-39,-6,51\n41,-8,52\n")
    assert "labels as its first column" in command(*line).err
    file.write_text("row,column\n39,6\n41,8\n")
    warnings.simplefilter("always")
    assert "first column as labels, not as a coordinate" in command(*line).err


def test_a_negative_number_may_have_an_exponent(command):
    results = [
        command("sample", "moments", "--dim", 3, "--mean", mean, "--std", 0.1, "--seed", 0)
        for mean in ("-2.5e-2", "-0.025")
    ]
    assert [result.code for result in results] == [0, 0]
    assert results[0].out == results[1].out


def test_help_explains_the_settings_of_the_chosen_groups(command):
    assert "covariates:" not in command("train", "--help").out
    assert "covariates:" in command("train", "data=neural", "out=../x", "--help").out
