"""Each way to get lapse, outside the checkout: the source archive, the Debian package, and FetchContent.

Two builds, both at -O0, serve them all. The package is built from the archive, with every optional part. A parent
project fetches a repository of the same files, on a machine that has nothing but a C compiler, make and CMake.
"""

import hashlib
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import tarfile

import pytest

from harness import SOURCE

PROGRAM = """
#include <lapse/lapse.h>

void leaf(void) {}

int main(void)
{
    LAPSE_SCOPE("solve");
    for (int step = 0; step < 3; step++) {
        LAPSE_SCOPE("step");
        leaf();
    }
}
"""
SPANS = {"solve": 1, "solve/step": 3}
PARENT = """
cmake_minimum_required(VERSION 3.21)
project(parent C)
include(GNUInstallDirs)
enable_testing()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-finstrument-functions)

include(FetchContent)
FetchContent_Declare(lapse GIT_REPOSITORY file://${REPOSITORY} GIT_TAG main)
FetchContent_MakeAvailable(lapse)

add_executable(solver solver.c)
target_link_libraries(solver PRIVATE lapse::lapse)
add_test(NAME profile COMMAND lapse::command run -o solver.lapse -- $<TARGET_FILE:solver>)
"""


def run(*command, **options):
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout[-5000:]
    return done.stdout


def need_debian():
    if not shutil.which("dpkg-buildflags"):
        pytest.skip("needs Debian's dpkg-dev")


def unpack(archive, folder):
    folder.mkdir(exist_ok=True)
    run("tar", "-xf", archive, "-C", folder)
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def place(request, tmp_path_factory):
    if request.config.getoption("--sanitizer"):
        pytest.skip("these tests make builds of their own")
    folder = tmp_path_factory.mktemp("packages")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def archive(place):
    run(SOURCE / "scripts/package", "--source-only", place)
    (made,) = place.glob("lapse-*.tar.gz")
    return made


@pytest.fixture(scope="module")
def deb(place):
    need_debian()
    (place / "scratch").mkdir()
    run(SOURCE / "scripts/package", place / "out",
        env={**os.environ, "CFLAGS": "-O0 -pipe", "DPKG_DEB_COMPRESSOR_TYPE": "none", "TMPDIR": str(place / "scratch")})
    (made,) = (place / "out").glob("lapse_*.deb")
    run("dpkg-deb", "--raw-extract", made, place / "root")
    return made


@pytest.fixture
def root(lab, place, deb):
    """The package's files. Variables stand in for their being in the system's own folders."""
    (library,) = (place / "root").glob("usr/lib/*/liblapse.so.0")
    lab.lapse = place / "root/usr/bin/lapse"
    lab.env.update(LD_LIBRARY_PATH=str(library.parent), PKG_CONFIG_PATH=str(library.parent / "pkgconfig"))
    return place / "root"


@pytest.fixture(scope="module")
def bare_machine(place):
    """The environment of a system that has the files of these packages and no others."""
    need_debian()
    system, version = place / "bare", run("gcc", "-dumpversion").strip()
    packages = [f"{name}:{run('dpkg', '--print-architecture').strip()}"
                for name in ("libc6", "libc6-dev", "libgcc-s1", f"libgcc-{version}-dev")]
    packages += ["linux-libc-dev", f"gcc-{version}", f"cpp-{version}", "binutils", "make", "dash", "coreutils", "git"]
    for file in map(pathlib.Path, run("dpkg", "-L", *packages).split("\n")):
        if file.is_absolute() and file.is_file() and "share" not in file.parts:
            link = system / file.relative_to("/")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    # A copy looks for its libraries beside itself, where there is no C++ runtime.
    shutil.copy(shutil.which("gcc"), system / "usr/bin/cc")
    for program in ("cmake", "sed"):
        (system / "usr/bin" / program).symlink_to(shutil.which(program))
    toolchain = system / "toolchain.cmake"
    toolchain.write_text(f'set(CMAKE_SYSROOT "{system}")\n' + "".join(
        f"set(CMAKE_FIND_ROOT_PATH_MODE_{kind} ONLY)\n" for kind in ("PROGRAM", "LIBRARY", "INCLUDE", "PACKAGE")))
    return {"PATH": f"{system}/usr/bin:{system}/bin", "HOME": str(place), "CMAKE_TOOLCHAIN_FILE": str(toolchain),
            "CFLAGS": "-O0"}


@pytest.fixture(scope="module")
def parent(place, archive, bare_machine):
    """The build folder of a project that fetches lapse."""
    repository, project = unpack(archive, place / "repository"), place / "parent"
    for command in ("init -b main", "add .", "-c user.name=test -c user.email=test@lapse.invalid commit -m lapse"):
        run("git", *command.split(), cwd=repository, env=bare_machine)
    project.mkdir()
    (project / "CMakeLists.txt").write_text(PARENT)
    (project / "solver.c").write_text(PROGRAM)
    # Each message would cost a process.
    log = run("cmake", "-G", "Unix Makefiles", "-B", "build", f"-DREPOSITORY={repository}", "-DCMAKE_RULE_MESSAGES=OFF",
              cwd=project, env=bare_machine)
    (project / "build/configure.log").write_text(log)
    run("cmake", "--build", "build", "--parallel", "2", cwd=project, env=bare_machine)
    return project / "build"


@pytest.fixture(scope="module")
def prefix(place, parent):
    run("cmake", "--install", parent, "--prefix", place / "prefix")
    return place / "prefix"


def flags(lab, *modules):
    return shlex.split(lab.run("pkg-config", "--cflags", "--libs", *modules).stdout)


def found_parts(log):
    """But for CUPTI's headers, which are looked for by their full paths and so cannot be hidden."""
    return re.findall(r"lapse: (?!CUDA)(.*): yes", log)


def assert_profiles(lab):
    """Spans by hand, and an adapter, the shim and lapse-names, which the command must find beside itself."""
    lab.run("gcc", "-xc", "-", *flags(lab, "lapse"), "-o", "solver", input=PROGRAM)
    assert re.search(r" 3 .* step$", lab.run(lab.lapse, "run", "--", "./solver").stderr, re.M)
    assert lab.report(file="solver.lapse").counts == SPANS
    lab.run("gcc", "-xc", "-", "-finstrument-functions", *flags(lab, "lapse"), "-o", "solver", input=PROGRAM)
    assert lab.record("./solver").counts["main/solve/step/leaf"] == 3


def test_the_archive_has_the_sources_and_nothing_that_was_built(archive):
    with tarfile.open(archive) as opened:
        names = {name.split("/", 1)[1] for name in opened.getnames()}
    assert {"CMakeLists.txt", ".ci/run", "tests/data/v1.lapse", "tests/e2e/test_packages.py"} <= names
    assert not [name for name in names if re.match(r"build/|\.git(/|$)|.*__pycache__", name)]


def test_an_unpacked_archive_that_was_worked_in_gives_the_same_archive_again(lab, archive):
    tree = unpack(archive, lab.folder)
    for file in ("build/default/x.o", "elsewhere/CMakeCache.txt", "run.lapse", "tests/__pycache__/x.pyc"):
        (tree / file).parent.mkdir(parents=True, exist_ok=True)
        (tree / file).touch()
    lab.run(tree / "scripts/package", "--source-only", "again")
    assert hashlib.sha256((lab.folder / "again" / archive.name).read_bytes()).digest() == \
        hashlib.sha256(archive.read_bytes()).digest()


def test_the_package_runs_the_main_job(lab, root):
    lab.env["PKG_CONFIG_SYSROOT_DIR"] = str(root)
    assert_profiles(lab)
    assert "was not built" not in re.sub(".*(NVTX|CUDA).*", "", lab.run(lab.lapse, "doctor").stdout)
    lab.run(lab.lapse, "export", "--format", "sqlite", "out.lapse")
    lab.run(lab.lapse, "top", "--list")


def test_cmake_finds_the_package(lab, root):
    (lab.folder / "solver.c").write_text(PROGRAM)
    (lab.folder / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.21)
        project(user C)
        find_package(lapse 0.1 REQUIRED)
        add_executable(solver solver.c)
        target_link_libraries(solver lapse::static)
        add_custom_target(profile ALL lapse::command run -o out.lapse -- $<TARGET_FILE:solver>)
    """)
    lab.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={root}/usr")
    lab.run("cmake", "--build", ".")
    assert lab.report().counts == SPANS


def test_the_package_depends_on_what_it_links_to_and_on_no_runtime(deb, root):
    def named(field):
        return " ".join(re.findall(r"(?:^|[,|] )([^\s,]+)", run("dpkg-deb", "--field", deb, field)))

    assert re.fullmatch(r"libc6 (libgcc-s1 )?libmicrohttpd\S+ libncursesw6 libtinfo6", named("Depends"))
    assert "libsqlite3-0" in named("Recommends") and "mpi" not in named("Recommends") and "mpich" in named("Suggests")
    assert (root / "DEBIAN/triggers").read_text() == "activate-noawait ldconfig\n"
    assert re.search(r"^liblapse 0 lapse \(>= ", (root / "DEBIAN/shlibs").read_text(), re.M)


def test_the_package_has_its_manuals_and_completions_where_debian_looks(root):
    files = ["man/man1/lapse.1.gz", "doc/lapse/copyright", "doc/lapse/docs/run.md", "bash-completion/completions/lapse",
             "zsh/vendor-completions/_lapse", "fish/vendor_completions.d/lapse.fish"]
    assert [file for file in files if not (root / "usr/share" / file).is_file()] == []


def test_the_package_has_no_rpath_and_no_path_of_this_machine(lab, place, root):
    assert flags(lab, "lapse") == ["-llapse"] and "rpath" not in str(flags(lab, "lapse-wb", "lapse-time-meas"))
    for file in filter(pathlib.Path.is_file, root.glob("usr/**/*")):
        contents = file.read_bytes()
        assert not [path for path in (place, SOURCE / "build") if bytes(path) in contents], file
        assert not contents.startswith(b"\x7fELF") or "PATH" not in run("readelf", "--dynamic", file), file


def test_a_parent_project_gets_the_library_and_the_command(lab, parent):
    assert "100% tests passed, 0 tests failed out of 1\n" in lab.run("ctest", "--test-dir", parent).stdout
    assert lab.report(file=parent / "solver.lapse").counts["main/solve/step/leaf"] == 3


def test_a_parent_project_gets_no_flag_example_or_setting_of_lapse(parent, prefix):
    commands = {entry["file"]: entry["command"] for entry in json.loads((parent / "compile_commands.json").read_text())}
    options = [word for word in commands.pop(str(parent.parent / "solver.c")).split() if word.startswith("-")]
    assert [re.sub("[=/].*", "", option) for option in options] == [
        "--sysroot", "-I", "-O0", "-finstrument-functions", "-o", "-c"]
    assert not [file for file in commands if re.search("lapse-src/(tests|examples|bench)/", file)]
    cache = (parent / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert not re.search("^CMAKE_(PROJECT_VERSION|CXX_|Fortran_)", cache, re.M)
    assert os.listdir(prefix / "share/doc") == ["lapse"]


def test_an_installation_from_source_runs_the_main_job_with_flags_that_nvcc_takes(lab, prefix):
    lab.lapse = prefix / "bin/lapse"
    lab.env["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")
    assert_profiles(lab)
    every = flags(lab, "lapse", "lapse-wb", "lapse-time-meas")
    assert "-Wl" not in str(every)
    lab.run("gcc", "-xc", "-", *every, "-o", "solver", input=PROGRAM)
    assert lab.record("./solver").counts == SPANS


def test_the_archive_configures_by_itself_on_a_bare_machine(lab, archive, bare_machine):
    log = run("cmake", "--preset", "default", cwd=unpack(archive, lab.folder), env=bare_machine)
    assert "Fortran module: no (Debian package: gfortran)" in log and found_parts(log) == []


def test_a_bare_build_names_the_package_of_each_missing_part(lab, parent, prefix):
    log, lab.lapse = (parent / "configure.log").read_text(), prefix / "bin/lapse"
    packages = re.findall(r"lapse: .*: no \(Debian package: ([\w+-]+)", log)
    assert found_parts(log) == [] and {"g++", "libncurses-dev", "libopenmpi-dev", "libdw-dev"} <= set(packages)
    advice = lab.run(lab.lapse, "doctor").stdout
    assert [package for package in packages if package not in advice] == []

    lab.record(lab.scenario, "steps")
    for package, *command in [("libncurses-dev", "top"), ("libmicrohttpd-dev", "serve", "--help"),
                              ("libsqlite3-dev", "export", "-f", "sqlite", "out.lapse"),
                              ("libotf2-trace-dev", "export", "-f", "otf2", "out.lapse")]:
        assert package in lab.run(lab.lapse, *command, status=1).stderr
