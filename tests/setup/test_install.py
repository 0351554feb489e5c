import pytest

from bot.runtime.gpu import Gpu, find_gpu
from bot.setup.install import install_ollama, private_binary, private_release
from bot.setup.releases import CURRENT, OLD, Release, release_for
from router_core.errors import SetupError
from tests.setup.releases import BASE, ROCM

pytestmark = pytest.mark.usefixtures("site")
AMD = Gpu("AMD", 8, is_amd=True)


@pytest.mark.parametrize(
    ("driver", "capability", "version"),
    [
        ("570.86.16", "6.1", CURRENT),
        ("565.77", "6.1", OLD),
        ("550.163.01", "7.0", CURRENT),
        ("535.261.03", "12.0", OLD),
        ("550.163.01", "[N/A]", OLD),
        ("470.256.02", None, CURRENT),  # too old for either
    ],
)
async def test_the_old_release_is_only_for_a_driver_that_needs_it(
    home, nvidia, console, driver, capability, version
):
    nvidia(driver, capability)
    gpu = await find_gpu()
    binary = await install_ollama(home, gpu, quiet := console())

    assert gpu.memory_gb == 8
    assert f"# {version}" in binary.read_text() and private_release(home) == Release(version)
    assert ("needs NVIDIA driver" in quiet.said) == (version == OLD)


@pytest.mark.parametrize("gpu", [AMD, None])
async def test_only_an_amd_card_gets_rocm(home, console, gpu):
    program = (await install_ollama(home, gpu, console())).parents[1]
    assert (program / "lib/ollama/rocm_v7_2").exists() == bool(gpu)
    assert private_release(home) == Release(CURRENT, has_rocm=bool(gpu))
    assert not list(home.rglob("*.zst"))


def test_there_is_no_rocm_for_arm(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert release_for(AMD).archives == ["ollama-linux-arm64.tar.zst"]


@pytest.mark.parametrize("archive", [BASE, ROCM])
async def test_a_download_that_fails_its_checksum_is_not_installed(home, site, console, archive):
    site.files[f"v{CURRENT}/{archive}"] += b"!"
    with pytest.raises(SetupError, match=f"{archive} does not match"):
        await install_ollama(home, AMD, console())
    assert not list(home.glob("program*"))


async def test_conda_forge_is_the_fallback_and_tries_cuda_first(
    home, site, console, program, tmp_path
):
    site.files.clear()
    with pytest.raises(SetupError, match="or set OLLAMA_HOST"):
        await install_ollama(home, None, console())
    program(
        "micromamba",
        f'echo "$9" >> {tmp_path}/asked; case "$9" in *cuda*) exit 1;; esac\n'
        '/bin/mkdir -p "$5/bin"; : > "$5/bin/ollama"',
    )
    binary = await install_ollama(home, Gpu("GTX 1080", 8, is_nvidia=True), console())

    assert binary == private_binary(home) and private_release(home) == Release(OLD)
    assert (tmp_path / "asked").read_text().split() == ["ollama=0.24.0=cuda*", "ollama=0.24.0=cpu*"]


async def test_on_a_terminal_it_asks_before_installing(home, console):
    with pytest.raises(SetupError, match="needs Ollama"):
        await install_ollama(home, None, console(False))
    assert not home.exists()
