"""Which index gives what, how it is reached, and what works without it."""

import json
import shutil
import subprocess

import pytest

from relapse.builds.provider import BuildSpec, provide
from relapse.builds.stable import releases
from relapse.model.errors import CannotTell, RelapseError
from support.index import NIGHTLY, SCRIPT, Index, days_ago, save, torch_wheel, wheel
from support.suites import BUG, Suite


def installed(server, build="nightly", *packages):
    """The version of each package in that build."""
    spec = BuildSpec(build=build, index=f"{server.url}/{NIGHTLY}", packages=packages)
    with provide(spec) as built:
        return dict(info.stem.split("-") for info in built.home.glob("lib/*/*/*.dist-info"))


class TestTwoIndexes:
    def test_only_torch_and_its_companions_come_from_pytorchs(self, index):
        index.add_nightly(days_ago(1), requires=["triton", "unheard_of", "typing_extensions"])
        for name in ("numpy", "tqdm", "typing_extensions", "torchmetrics"):  # its stale copies
            index.add(NIGHTLY, wheel(name, "1.0"))
        for name in ("triton", "unheard_of", "torchvision", "torchaudio", "torchnew"):
            index.add(NIGHTLY, wheel(name, "1.0"))
        for name in ("tqdm", "typing_extensions", "torchmetrics", "torch"):
            index.add("simple", wheel(name, "9.0"))
        for name in ("triton", "unheard_of", "torchvision", "torchaudio"):  # these would confuse
            index.add("simple", wheel(name, "9.0"))
        needs = ["torch", "torchvision", "tqdm", "typing_extensions"]
        index.add("simple", wheel("timm", "9.0", requires=needs))

        found = installed(index, "nightly", "timm", "torchaudio", "torchmetrics>=2", "torchnew")

        assert found == {
            "torch": days_ago(1),
            **dict.fromkeys(
                ("triton", "unheard_of", "torchvision", "torchaudio", "torchnew"), "1.0"
            ),
            **dict.fromkeys(("timm", "tqdm", "typing_extensions", "torchmetrics"), "9.0"),
            **dict.fromkeys(("numpy", "setuptools"), "2.0.0"),
        }

    def test_a_mirror_of_pytorchs_serves_alone_where_the_other_is_out_of_reach(self, index):
        index.add_nightly(days_ago(1))
        for name in ("numpy", "setuptools"):
            index.add(NIGHTLY, wheel(name, "1.0"))
            index.status[f"/simple/{name}/"] = 503
        assert installed(index)["numpy"] == "1.0"

    def test_the_plugin_takes_an_index_and_packages(self, index, tmp_path):
        index.add_nightly(days_ago(1))
        index.add("simple", wheel("scipy", "1.0"))
        suite = Suite(tmp_path)
        suite.add("any", BUG)
        flags = ["--build=nightly", f"--index={index.url}/{NIGHTLY}", "--with=scipy"]
        suite.run(*flags, "--collect-only")
        assert list(index.downloads) == [days_ago(1)]
        assert "/simple/scipy/" in index.requests


class TestUvsSettings:
    @pytest.fixture
    def flavoured(self, index):
        """Lists the CPU's releases and installs one. Only the user's indexes have what it needs."""
        for version in ("2.12.0", "2.13.0"):
            index.add_release(f"{version}+cpu", folder="whl/cpu", requires=["needed"])
        index.add_release("2.13.0", folder="company")
        index.add("simple", wheel("needed", "1.0"))
        index.add("company", wheel("needed", "2.0"))

        def install(*packages):
            where = {"flavour": "cpu", "index": f"{index.url}/whl"}
            assert releases("2.12..", **where) == ["2.12.0", "2.13.0"]
            with provide(BuildSpec(build="2.13.0", packages=packages, **where)) as built:
                found = dict(one.stem.split("-") for one in built.home.glob("lib/*/*/*.dist-info"))
            assert found["torch"] == "2.13.0+cpu"
            return found

        return install

    @pytest.mark.parametrize("variable", ["UV_INDEX", "UV_EXTRA_INDEX_URL"])
    @pytest.mark.parametrize("no_files", ["0", "1"])
    def test_the_users_indexes_come_after_pytorchs_and_its_403(
        self, index, flavoured, monkeypatch, variable, no_files
    ):
        monkeypatch.setenv(variable, f"{index.url}/company")
        monkeypatch.setenv("UV_NO_CONFIG", no_files)
        assert flavoured()["needed"] == "2.0"

    @pytest.mark.parametrize("named", [False, True])
    def test_so_do_those_in_the_users_file(self, index, flavoured, tmp_path, monkeypatch, named):
        (file := tmp_path / "config/uv/uv.toml").parent.mkdir(parents=True)
        file.write_text(f'[[index]]\nurl = "{index.url}/company"\n')
        if named:  # uv then reads no file of ours, so this mirror must not answer 403
            monkeypatch.setenv("UV_CONFIG_FILE", str(file))
            index.status |= {f"/whl/cpu/{name}/": 404 for name in ("needed", "numpy", "setuptools")}
        assert flavoured()["needed"] == "2.0"

    def test_a_named_index_keeps_its_login(self, flavoured, monkeypatch):
        with Index() as private:
            private.add("own", wheel("needed", "3.0"))
            private.login = "me:secret"
            monkeypatch.setenv("UV_INDEX", f"own={private.url}/own")
            monkeypatch.setenv("UV_INDEX_OWN_USERNAME", "me")
            monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", "secret")
            assert flavoured()["needed"] == "3.0"

    def test_a_relative_path_starts_at_the_users_folder(self, flavoured, tmp_path, monkeypatch):
        (here := tmp_path / "my projéct").mkdir()
        monkeypatch.chdir(here)
        save(here / "house", wheel("needed", "4.0"))
        own = save(here / "dist", wheel("mine", "5.0")).relative_to(here)
        monkeypatch.setenv("UV_FIND_LINKS", "house")
        found = flavoured(f"mine @ ./{own}")
        assert (found["needed"], found["mine"]) == ("4.0", "5.0")

    @pytest.mark.parametrize("variable", ["UV_CONSTRAINT", "UV_OVERRIDE"])
    def test_the_pins_of_the_users_own_environment_bind_no_build(
        self, index, flavoured, tmp_path, monkeypatch, variable
    ):
        (tmp_path / "pins.txt").write_text("torch==2.12.0")
        monkeypatch.setenv(variable, str(tmp_path / "pins.txt"))
        flavoured()
        for version in ("2.12.0", "2.13.0"):
            index.add_release(version)
        assert releases("2.12..") == ["2.12.0", "2.13.0"]

    def test_a_range_says_so_if_a_file_constrains_torch(self, index, tmp_path, monkeypatch):
        for version in ("2.12.0", "2.13.0"):
            index.add_release(version)
        monkeypatch.chdir(tmp_path)
        notes = []
        assert (releases("2.12..", note=notes.append), notes) == (["2.12.0", "2.13.0"], [])
        (tmp_path / "uv.toml").write_text('constraint-dependencies = ["torch<2.13"]')
        assert releases("2.12..", note=notes.append) == ["2.12.0"]
        assert "may lack releases" in notes[0]


class TestPipsSettings:
    @pytest.mark.parametrize("setting", ["PIP_CERT", "REQUESTS_CA_BUNDLE", "PIP_TRUSTED_HOST"])
    def test_a_mirrors_own_certificate_is_trusted(self, index, tmp_path, monkeypatch, setting):
        if not shutil.which("openssl"):
            pytest.skip("needs openssl to make a certificate")
        with Index(certificate := tmp_path / "our cért.pem") as mirror:
            mirror.add_nightly(days_ago(1))
            with pytest.raises(CannotTell, match="CERTIFICATE_VERIFY_FAILED"):
                installed(mirror)
            monkeypatch.setenv(setting, "127.0.0.1" if "HOST" in setting else str(certificate))
            assert installed(mirror)["torch"] == days_ago(1)

    def test_a_certificate_that_is_not_there_is_named(self, index, monkeypatch):
        monkeypatch.setenv("PIP_CERT", "/no/such.pem")
        index.url = index.url.replace("http:", "https:")
        with pytest.raises(RelapseError, match=r"/no/such\.pem"):
            installed(index)

    def test_the_proxy_is_used(self, index, monkeypatch):
        index.add_nightly(days_ago(1))
        for name in ("NO_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.lower(), raising=False)
        monkeypatch.setenv("PIP_PROXY", index.url)  # it answers for whichever server is asked for
        with Index() as behind:
            assert installed(behind)["torch"] == days_ago(1)
            assert not behind.requests

    @pytest.mark.parametrize("place", ["netrc", "the address", "pip's address"])
    def test_a_login_serves_for_the_page_and_its_wheels(self, index, tmp_path, monkeypatch, place):
        for days in (2, 1):  # the second link is a whole address
            index.add_nightly(days_ago(days))
        index.login, with_login = "me:s@cret", index.url.replace("//", "//me:s%40cret@")
        if place == "netrc":
            (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password s@cret\n")
        elif place == "the address":
            index.url = with_login
        else:
            monkeypatch.setenv("PIP_INDEX_URL", f"{with_login}/simple")
        assert installed(index)["torch"] == days_ago(1)

    @pytest.mark.parametrize(
        "ask",
        [installed, lambda index: installed(index, "2.13.0"), lambda _: releases("2.12..")],
        ids=["a nightly", "a release", "a range"],
    )
    def test_a_401_asks_for_credentials_and_shows_no_password(self, index, ask):
        index.login, index.url = "me:secret", index.url.replace("//", "//me:mistaken@")
        with pytest.raises(RelapseError, match=r"needs credentials.*netrc") as caught:
            ask(index)
        assert "mistaken" not in str(caught.value)


class TestWithoutTheIndex:
    @pytest.mark.parametrize("why", ["down", "offline"])
    def test_a_cached_nightly_is_used(self, index, monkeypatch, capsys, why):
        for days in (3, 2, 1):
            index.add_nightly(days_ago(days))
        installed(index, days_ago(2))
        index.down = True
        index.requests.clear()
        if why == "offline":
            monkeypatch.setenv("RELAPSE_OFFLINE", "1")
        for name in ("nightly", days_ago(2)):
            assert installed(index, name)["torch"] == days_ago(2)
        assert "in the cache" in capsys.readouterr().err
        with pytest.raises(CannotTell, match="503" if why == "down" else "--offline"):
            installed(index, days_ago(1))
        assert bool(index.requests) is (why == "down")

    def test_offline_a_range_has_the_cached_releases(self, index, monkeypatch):
        for version in ("2.12.0", "2.12.1", "2.13.0"):
            index.add_release(version)
        for version in ("2.12.0", "2.13.0"):
            with provide(BuildSpec(build=version)):
                index.requests.clear()
        monkeypatch.setenv("RELAPSE_OFFLINE", "1")
        assert releases("2.12..") == ["2.12.0", "2.13.0"]
        with pytest.raises(CannotTell, match="--offline"), provide(BuildSpec(build="2.12.1")):
            pass
        assert not index.requests

    def test_wheels_are_bisected_offline_from_empty_caches(self, index, relapse, tmp_path):
        (tmp_path / "bug.py").write_text("import beside, filelock\n" + SCRIPT)
        for name in ("beside", "numpy", "setuptools"):
            save(tmp_path / "my wheels", wheel(name, "1.0"))
        for days, fault in ((2, None), (1, "the bug")):  # Relapse's own environment has filelock
            packed = torch_wheel(days_ago(days), fault, requires=["beside", "filelock"])
            save(tmp_path / "my wheels", packed)
        flags = ["--wheels=my wheels", "--offline", "--attempts=1", "--json"]
        done = relapse("bisect", "bug.py", *flags)
        assert done.returncode == 0, done.stderr
        document = json.loads(done.stdout)
        assert document["changes"][0]["after"] == days_ago(1)
        assert "--offline" in document["commit_steps"][0]
        assert not index.requests

    def test_a_build_that_has_lost_its_torch_is_installed_again(self, index):
        index.add_release("2.13.0")
        with provide(BuildSpec(build="2.13.0")) as build:
            shutil.rmtree(next(build.home.glob("lib/*/site-packages/torch")))
        with provide(BuildSpec(build="2.13.0")) as build:
            subprocess.run([build.python, "-I", "-c", "import torch"], check=True)
