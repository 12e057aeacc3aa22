"""The completions, in the real shells."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from harness import SOURCE

GENERATED = SOURCE / "packaging/generated"
PROFILES = ["first.lapse", "folder", "second.lapse"]
# What is typed, and the words on offer. `probe` is a program that completes --own-option.
CASES = {
    "re": ["recover", "report"],
    "help ex": ["export"],
    "--v": ["--version"],
    "run --real": ["--realtime", "--realtime-memory"],
    "run -q --clock ": ["auto", "fast", "ordered", "system"],
    "run -o no": ["notes.txt"],
    "run -- lapse-pro": ["lapse-probe"],
    "run -o first.lapse --deadline slot=5us --keep a::b lapse-pro": ["lapse-probe"],
    "run --clock=fast --trace -- lapse-probe --": ["--own-option"],
    "run lapse-probe --o": ["--own-option"],
    "report ": PROFILES,
    "report --flat first.lapse s": ["second.lapse"],
    "report --sort p": ["p50", "p99"],
    "report --depth f": [],
    "export --format p": ["perfetto", "pprof", "projections"],
    "export -f kokkos-": ["kokkos-csv", "kokkos-energy", "kokkos-table"],
    "export --format=spe": ["speedscope"],
    "export --format csv --table rank": ["rank_sites", "ranks"],
    "diff first.lapse ": PROFILES,
    "top --view ": ["misses", "spans", "threads"],
    "serve --max": ["--max-series"],
    "ctl res": ["reset", "resume"],
    "ctl 12 sn": ["snapshot"],
    "ctl 12 snapshot no": ["notes.txt"],
    "doctor f": [],
}

# In both, Ctrl-T puts every completion on the line, and `lapse` shows the line.
SHOW = 'lapse() { echo "GOT<$*>"; }'
BASHRC = f"""{SHOW}
source /usr/share/bash-completion/bash_completion
complete -W --own-option lapse-probe
bind '"\\C-t": insert-completions'
echo 'GOT<>'
"""
ZSHRC = f"""{SHOW}
fpath=(~/zsh $fpath)
autoload -U compinit && compinit -u -D
compdef 'compadd -- --own-option' lapse-probe
zle -C everything complete-word _generic
zstyle ':completion:everything:*' completer _all_matches _complete
zstyle ':completion:everything:*' insert true
bindkey -e '^T' everything
echo 'GOT<>'
"""
FISH_SCRIPT = """cd work
complete -c lapse-probe -l own-option
for typed in $argv; complete -C "lapse $typed"; echo =; end
"""


def install(lab, name, place):
    (lab.folder / place).parent.mkdir(parents=True)
    shutil.copy(GENERATED / name, lab.folder / place)


def offers_on_terminal(lab, *shell):
    def shown():
        text = b""
        while not (line := re.search(rb"GOT<(.*)>", text)):
            assert select.select([terminal], [], [], 60)[0], text
            text += os.read(terminal, 65536)
        assert not re.search(rb"not found|_lapse|_arguments", text), text
        return line[1].decode()

    terminal, other_end = pty.openpty()
    lab.started.append(subprocess.Popen(["setsid", "--ctty", *shell], stdin=other_end, stdout=other_end,
                                        stderr=other_end, cwd=lab.folder / "work", env={**lab.env, "TERM": "vt100"}))
    os.close(other_end)
    shown()
    offers = {}
    for typed in CASES:
        # The terminal holds these keys until the shell's editor is ready.
        os.write(terminal, f"lapse {typed}\x14\n".encode())
        line = shown()
        offers[typed] = [] if line == typed.strip() else line.split()[len(typed.split(" ")) - 1:]
    os.close(terminal)
    return offers


def offers_of_bash(lab):
    install(lab, "lapse.bash", ".local/share/bash-completion/completions/lapse")
    (lab.folder / ".bashrc").write_text(BASHRC)
    return offers_on_terminal(lab, "bash", "-i")


def offers_of_zsh(lab):
    install(lab, "lapse.zsh", "zsh/_lapse")
    (lab.folder / ".zshrc").write_text(ZSHRC)
    return offers_on_terminal(lab, "zsh", "--no-global-rcs", "-i")


def offers_of_fish(lab):
    install(lab, "lapse.fish", ".config/fish/completions/lapse.fish")
    done = lab.run("fish", "-c", FISH_SCRIPT, "--", *CASES)
    assert done.stderr == ""
    return {typed: re.findall(r"^[^\t\n]+", lines, re.M) for typed, lines in zip(CASES, done.stdout.split("=\n"))}


OFFERS_OF = {"bash": offers_of_bash, "zsh": offers_of_zsh, "fish": offers_of_fish}


@pytest.mark.parametrize("shell", OFFERS_OF)
def test_a_shell_completes_commands_options_values_profiles_and_the_program(lab, shell):
    lab.skip_if_sanitized("the completions do not run the command")
    if not shutil.which(shell) or shell == "bash" and not os.path.exists("/usr/share/bash-completion/bash_completion"):
        pytest.skip(f"needs {shell.replace('bash', 'bash-completion')}")
    for folder in ("work/folder", "bin"):
        (lab.folder / folder).mkdir(parents=True)
    for file in ("first.lapse", "second.lapse", "notes.txt"):
        (lab.folder / "work" / file).touch()
    for program in ("lapse", "lapse-probe"):
        (lab.folder / "bin" / program).touch(0o755)
    lab.env["PATH"] = f"{lab.folder}/bin:/usr/bin:/bin"
    offers = {typed: sorted({word.rstrip("/").split("=")[-1] for word in words})
              for typed, words in OFFERS_OF[shell](lab).items()}
    assert offers == CASES
