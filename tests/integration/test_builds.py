"""Builds, their indexes and their cache, with the real uv and stand-in wheels."""

import json
import os
import resource
import shutil
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from relapse.builds import cache as caches
from relapse.builds import nightlies, wheels
from relapse.builds.cache import Cache
from relapse.builds.nightlies import NightlyIndex
from relapse.builds.provider import BuildSpec, provide
from relapse.builds.stable import releases
from relapse.model.errors import CannotTell, RelapseError
from relapse.workflows.bisect.ranges import range_of
from support.index import NIGHTLY, SCRIPT, TAG, days_ago, save, torch_wheel, wheel

MB = 10**6


def ask(build, expression):
    code = f"import numpy, setuptools, torch; print({expression})"
    return subprocess.check_output([build.python, "-c", code], text=True).strip()


def version_of(name, **spec):
    with provide(BuildSpec(build=name, **spec)) as build:
        return ask(build, "torch.__version__")


def cached():
    return [entry.version for entry in Cache().entries()]


def wrong_usage(call, *arguments, **settings):
    with pytest.raises(RelapseError) as caught:
        call(*arguments, **settings)
    assert caught.value.exit_code == 128
    return str(caught.value)


class TestReleases:
    @pytest.fixture(autouse=True)
    def published(self, index):
        for version in ("2.9.1", "2.10.0", "2.10.1", "2.11.0rc1", "2.12.0", "2.12.1", "2.13.0"):
            index.add_release(version)
        index.add_release("2.11.0", tag="cp27-cp27m-win32")

    @pytest.mark.parametrize(
        ("text", "expected"),
        [
            ("2.10..2.12", "2.10.0 2.10.1 2.12.0 2.12.1"),
            ("2.10.1..2.12.0", "2.10.1 2.12.0"),
            ("2.12.1..", "2.12.1 2.13.0"),
            ("2.13.0, 2.10,2.10.1", "2.10.0 2.10.1 2.13.0"),
        ],
    )
    def test_a_range_has_every_patch_release_and_downloads_none(self, index, text, expected):
        assert releases(text) == expected.split()
        assert not index.downloads

    def test_a_series_that_this_python_lacks_is_named(self, capsys):
        releases("2.10..2.12")
        assert "no torch 2.11 for this Python" in capsys.readouterr().err

    @pytest.mark.parametrize(
        ("text", "said"),
        [
            ("2.8..2.10", "no torch 2.8 for this Python; it has 2.9.1, 2.10.0, 2.10.1"),
            ("2.13..2.20", "no torch 2.20"),
            ("2.12..2.10", "runs backwards"),
            ("latest", "not a release"),
            ("2.10,", "not a release"),
        ],
    )
    def test_a_range_is_never_narrowed(self, text, said):
        assert said in wrong_usage(releases, text)

    def test_releases_that_need_a_later_python_are_named(self, index):
        minor = sys.version_info.minor
        for version in ("2.15.0", "2.16.0"):
            index.add_release(version, tag=TAG.replace(f"cp3{minor}", f"cp3{minor + 1}"))
        notes = range_of("2.12..", None, None, BuildSpec()).notes
        assert f"2.15.0, 2.16.0, which Python 3.{minor + 1}" in notes[0]
        assert f"Python 3.{minor + 1}" in wrong_usage(releases, "2.12..2.16")

    def test_a_release_that_does_not_exist_is_wrong_usage(self):
        assert "it has 2.13.0" in wrong_usage(version_of, "2.14.0")
        assert cached() == []

    def test_an_index_that_fails_is_not_taken_for_an_empty_one(self, index):
        index.status["/simple/torch/"] = 500
        with pytest.raises(CannotTell, match="500"):
            releases("2.10..2.12")

    def test_a_flavour_comes_from_its_own_index(self, index):
        for version in ("2.10.0+cpu", "2.12.1+cpu"):
            index.add_release(version, folder="whl/cpu")
        flags = {"flavour": "cpu", "index": f"{index.url}/whl"}
        assert releases("2.10..2.12", **flags) == ["2.10.0", "2.12.1"]
        assert version_of("2.12.1", **flags) == "2.12.1+cpu"

    def test_pips_file_names_the_default_index_unless_uv_has_one(self, index, monkeypatch):
        config = Path(os.environ["XDG_CONFIG_HOME"])
        index.add_release("2.20.0", folder="pips")
        index.add_release("2.30.0", folder="uvs")
        monkeypatch.delenv("PIP_INDEX_URL")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(config / "pip.conf"))
        (config / "uv").mkdir(parents=True)
        (config / "pip.conf").write_text(f"\ufeff[global]\r\nindex_url = {index.url}/pips\r\n")
        assert releases("2.20..") == ["2.20.0"]
        (config / "uv/uv.toml").write_text(f'[[index]]\nurl = "{index.url}/uvs"\ndefault = true')
        assert releases("2.30..") == ["2.30.0"]

    def test_pips_folder_of_wheels_serves_where_it_has_no_index(self, tmp_path, monkeypatch):
        for packed in (torch_wheel("2.20.0"), wheel("numpy", "2"), wheel("setuptools", "2")):
            save(tmp_path / "house", packed)
        monkeypatch.setenv("PIP_NO_INDEX", "1")
        monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "house"))
        assert version_of("2.20.0") == "2.20.0"

    def test_an_override_of_torch_in_uvs_settings_is_caught(self, tmp_path):
        (tmp_path / "config/uv").mkdir(parents=True)
        (tmp_path / "config/uv/uv.toml").write_text('override-dependencies = ["torch==2.13.0"]')
        with pytest.raises(CannotTell, match=r"installed torch 2\.13\.0 when asked for 2\.12\.0"):
            version_of("2.12.0")


class TestNightlies:
    @pytest.fixture
    def root(self, index):
        for day in (2, 3):
            index.add_nightly(f"2.12.0.dev2026040{day}+cpu", listed=False)
        for day in (6, 9):
            index.add_nightly(f"2.13.0.dev2026040{day}+cpu")
        index.add_nightly("2.13.0.dev20260410+cpu", tag="cp27-cp27m-win32")
        return f"{index.url}/whl/nightly"

    def test_nightly_is_the_newest_for_this_python(self, index, root):
        index.add_nightly(days_ago(2))
        index.add_nightly(days_ago(1), tag="cp27-cp27m-win32")
        assert version_of("nightly", flavour="cpu", index=root) == days_ago(2)

    def test_a_frozen_page_has_no_newest_nightly(self, index, root):
        with pytest.raises(CannotTell, match=r"retired.*--flavour.*nightly:2026-04-09"):
            version_of("nightly", flavour="cpu", index=root)
        assert not index.downloads
        assert "retired" in NightlyIndex("cpu", root).between(date(2026, 4, 6), None)[1][0]

    def test_a_python_that_the_nightlies_have_dropped_is_named(self, index, root):
        index.add_nightly(days_ago(1), tag="cp27-cp27m-win32")
        with pytest.raises(CannotTell, match="another Python"):
            version_of("nightly", flavour="cpu", index=root)

    @pytest.mark.parametrize("name", ["nightly:2026-04-03", "2.12.0.dev20260403+cpu"])
    def test_an_unlisted_day_is_found_under_an_older_base_version(self, root, name):
        assert version_of(name, index=f"{root}/cpu/torch/") == "2.12.0.dev20260403+cpu"

    @pytest.mark.parametrize(
        ("name", "said"),
        [
            ("nightly:2026-03-20", "The oldest there is dates from 2026-04-02"),
            ("nightly:2019-03-20", "The oldest there is dates from 2026-04-02"),
            ("nightly:2026-04-05", "Take 2026-04-03 or 2026-04-06"),
            ("nightly:2026-05-01", "Take 2026-04-09"),
            ("2.14.0.dev20260409", "is 2.13.0.dev20260409+cpu"),
            ("nightly:tuesday", "not a date"),
        ],
    )
    def test_a_day_with_no_wheel_names_one_that_has(self, root, name, said):
        assert said in wrong_usage(version_of, name, flavour="cpu", index=root)

    def test_a_range_says_where_its_ends_have_no_wheel(self, root):
        sources, notes = NightlyIndex("cpu", root).between(date(2026, 4, 4), date(2026, 4, 20))
        assert [source.version[-8:-4] for source in sources] == ["0406", "0409"]
        assert "begins with that of 2026-04-06" in notes[0]
        assert "ends with that of 2026-04-09" in notes[1]

    def test_a_range_that_starts_too_early_is_refused(self, root):
        said = wrong_usage(NightlyIndex("cpu", root).between, date(2026, 4, 1), None)
        assert "dates from 2026-04-02" in said

    def test_a_flavour_that_the_index_lacks_is_named(self, root):
        assert "no cu999 nightlies" in wrong_usage(NightlyIndex, "cu999", root)

    def test_an_index_that_fails_is_named_without_its_password(self, index, root):
        index.status[f"/{NIGHTLY}/torch/"] = 503
        with pytest.raises(CannotTell, match=r"from http://127.*503"):
            NightlyIndex("cpu", root.replace("//", "//me:secret@"))

    @pytest.mark.parametrize(
        ("facts", "flavour"),
        [
            ("__version__ = '2.13.0+cu130'; cuda = '13.0'", "cu130"),
            ("__version__ = '2.13.0a0+gitabc1234'; cuda = '12.8'", "cu128"),
            ("__version__ = '2.13.0a0+gitabc1234'; cuda = None", "cpu"),
            ("__version__ = '2.13.0a0+gitabc1234'; xpu = '20250302'", "xpu"),
        ],
    )
    def test_the_default_flavour_is_the_current_torchs(self, tmp_path, monkeypatch, facts, flavour):
        (tmp_path / "torch").mkdir()
        (tmp_path / "torch/__init__.py").write_text("raise ImportError")
        (tmp_path / "torch/version.py").write_text(facts)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "torch", raising=False)
        assert nightlies.current_flavour() == flavour


class TestWheels:
    def test_a_rebuilt_wheel_of_the_same_name_is_installed_anew(self, index, tmp_path):
        for fault in ("first", "second"):
            path = save(tmp_path / "dïst folder", torch_wheel("2.13.0a0+gitabc1234", fault))
            with provide(BuildSpec(build=str(path))) as build:
                assert ask(build, "torch.fault") == fault

    def test_a_wheel_that_is_cut_short_cannot_tell(self, index, tmp_path):
        name, content = torch_wheel("2.13.0")
        with pytest.raises(CannotTell, match="cut short"):
            version_of(str(save(tmp_path, (name, content[:200]))))

    def test_a_wheel_for_another_python_is_wrong_usage(self, index, tmp_path):
        path = save(tmp_path, torch_wheel("2.13.0", tag="cp27-cp27m-win32"))
        assert "for this Python" in wrong_usage(version_of, str(path))

    def test_releases_are_ordered_by_version_and_source_builds_by_time(self, tmp_path):
        for versions in (["2.9.0", "2.10.0"], ["2.13.0a0+gitfff", "2.13.0a0+gitaaa"]):
            for age, version in enumerate(versions):
                os.utime(save(tmp_path / versions[0], torch_wheel(version)), (age, age))
            found = wheels.in_folder(tmp_path / versions[0], None, None)
            assert [source.version for source in found] == versions

    @pytest.mark.parametrize(
        ("other", "said"),
        [("2.13.0.dev20260401+cpu", "mixes nightlies and releases"), ("2.13.0+xpu", "--flavour")],
    )
    def test_wheels_that_have_no_order_are_refused(self, tmp_path, other, said):
        for version in ("2.13.0+cpu", other):
            save(tmp_path, torch_wheel(version))
        assert said in wrong_usage(wheels.in_folder, tmp_path, None, None)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"name": "newest"}, "names no build"),
        ({"name": None, "packages": ("scipy",)}, "installs nothing into your own"),
        ({"name": "2.13.0", "python": "python"}, "Give one of them"),
        ({"name": "2.13.0", "flavour": "CUDA 13"}, "is no flavour"),
        ({"name": "2.13.0", "packages": ("--pre",)}, "--with takes a package"),
        ({"name": "nightly", "index": "wheels/"}, "--index takes an http"),
    ],
)
def test_flags_that_name_no_build_are_wrong_usage(index, flags, said):
    assert said in wrong_usage(version_of, **flags)


class TestCache:
    @pytest.fixture(autouse=True)
    def published(self, index):
        index.add("simple", wheel("nvidia", "1.0", {"nvidia/library": "x" * 3 * MB}))
        for version in ("2.10.0", "2.11.0", "2.12.0"):
            index.add_release(version, ballast=MB, requires=["nvidia"])

    def test_a_build_is_downloaded_once_and_then_needs_no_index(self, index):
        assert version_of("2.10.0") == "2.10.0"
        index.files.clear()
        index.links.clear()
        assert version_of("2.10.0") == "2.10.0"

    def test_bytecode_is_written_whatever_the_environment_says(self, monkeypatch):
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        with provide(BuildSpec(build="2.10.0")) as build:
            bytecode = Path(ask(build, "torch.__cached__"))
        assert bytecode.is_relative_to(build.home)
        assert bytecode.exists()

    def test_a_release_in_the_users_uv_cache_is_linked_and_left_there(
        self, index, relapse, tmp_path
    ):
        own = [sys.executable, "-m", "uv", "pip", "install", "--target", tmp_path / "own"]
        subprocess.run([*own, "--default-index", f"{index.url}/simple", "torch"], check=True)
        index.downloads.clear()
        assert version_of("2.12.0") == "2.12.0"
        assert not index.downloads
        assert relapse("builds", "prune").returncode == 0
        assert list(tmp_path.glob("uv/archive-*/*/torch/ballast"))

    def test_the_least_recently_used_goes_when_the_limit_is_passed(self, monkeypatch):
        monkeypatch.setenv("RELAPSE_BUILDS_GB", "0.0057")  # the shared library, and two builds
        for version in ("2.10.0", "2.11.0", "2.10.0", "2.12.0"):
            version_of(version)
        assert cached() == ["2.10.0", "2.12.0"]
        assert 5 * MB < Cache().sizes()[1] < 5.7 * MB

    def test_a_build_in_use_outlasts_the_limit_and_prune(self, relapse, monkeypatch):
        monkeypatch.setenv("RELAPSE_BUILDS_GB", "0")
        with provide(BuildSpec(build="2.10.0")) as build:
            version_of("2.11.0")
            listed = json.loads(relapse("builds", "list", "--json").stdout)["builds"]
            assert [(b["version"], b["in_use"]) for b in listed] == [
                ("2.10.0", True),
                ("2.11.0", False),
            ]
            done = relapse("builds", "prune")
            assert "removed torch 2.11.0" in done.stdout
            assert "kept torch 2.10.0" in done.stderr
            assert ask(build, "torch.__version__") == "2.10.0"

    def test_prune_frees_all_that_relapse_made_and_nothing_else(self, relapse, tmp_path):
        version_of("2.10.0")
        folder = Cache().folder
        (tmp_path / "elsewhere").mkdir()
        theirs = [
            folder / "notes.txt",
            folder / "2.9.0-12345678/env/mine",
            tmp_path / "elsewhere/a",
        ]
        for path in theirs:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("mine")
        (Cache().entries()[0].environment / "link").symlink_to(tmp_path / "elsewhere")
        assert "2.10.0" in relapse("builds", "list").stdout
        assert relapse("builds", "prune").returncode == 0
        assert {path for path in folder.rglob("*") if path.is_file()} == set(theirs[:2])
        assert theirs[2].exists()

    def test_prune_can_keep_the_most_recent(self, relapse):
        for version in ("2.11.0", "2.10.0"):
            version_of(version)
        done = relapse("builds", "prune", "--keep-gb", "0.0045", "--json")
        assert json.loads(done.stdout)["removed"] == ["2.11.0"]

    def test_two_commands_at_once_share_one_download(self, index, tmp_path):
        (tmp_path / "script.py").write_text(SCRIPT)
        command = [sys.executable, "-m", "relapse", "check", "script.py", "--build=2.10.0"]
        begun, go_on = threading.Event(), threading.Event()
        index.on_download = lambda _: begun.set() or go_on.wait(60)

        first = subprocess.Popen(command, cwd=tmp_path)
        assert begun.wait(60)
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as second:
            assert any("waiting for another command" in line for line in second.stderr)
            go_on.set()
            assert "installing" not in second.stderr.read()
        assert (first.wait(), second.returncode) == (0, 0)
        assert index.downloads == {"2.10.0": 1}

    def test_an_install_that_was_killed_is_never_used(self, index, relapse, tmp_path):
        (tmp_path / "script.py").write_text(SCRIPT)
        command = ["check", "script.py", "--build=2.10.0"]
        index.on_download = lambda _: first.kill()
        index.cuts["2.10.0"] = 1
        first = subprocess.Popen([sys.executable, "-m", "relapse", *command], cwd=tmp_path)
        assert first.wait() == -9
        assert "incomplete" in relapse("builds", "list").stdout
        assert relapse(*command).returncode == 0
        assert cached() == ["2.10.0"]

    def test_a_download_that_stays_cut_cannot_tell_and_is_tried_again_later(self, index):
        index.cuts["2.10.0"] = 100
        with pytest.raises(CannotTell, match="did not install"):
            version_of("2.10.0")
        assert cached() == []
        index.cuts.clear()
        assert version_of("2.10.0") == "2.10.0"

    def test_a_write_that_fails_in_mid_install_is_our_error_and_no_verdict(self, tmp_path):
        (tmp_path / "script.py").write_text(SCRIPT)
        done = subprocess.run(
            [sys.executable, "-m", "relapse", "check", "script.py", "--build=2.10.0"],
            cwd=tmp_path,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MB, MB)),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stdout) == (128, "")
        assert "disk" in done.stderr
        assert cached() == []

    def test_a_nearly_full_disk_is_refused_before_the_download(self, index, monkeypatch):
        version_of("2.10.0")
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
        assert "has 0.1 GB free" in wrong_usage(version_of, "2.11.0")
        assert list(index.downloads) == cached() == ["2.10.0"]

    def test_old_builds_make_way_where_that_frees_enough(self, monkeypatch):
        def usage(_):
            return SimpleNamespace(free=8 * caches.GB + 4.7 * MB - Cache().sizes()[1])

        monkeypatch.setattr(shutil, "disk_usage", usage)
        for version in ("2.10.0", "2.11.0", "2.12.0"):
            version_of(version)
        assert cached() == ["2.11.0", "2.12.0"]

    def test_a_limit_that_is_no_number_is_wrong_usage(self, monkeypatch):
        monkeypatch.setenv("RELAPSE_BUILDS_GB", "lots")
        assert "number of GB" in wrong_usage(version_of, "2.10.0")
