# shellcheck shell=bash
# What the other scripts need from the machine. Each need_* function does nothing if its thing is there,
# and says what it installs before it does.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
extras=${ADIT_EXTRAS:-${XDG_CACHE_HOME:-$HOME/.cache}/adit-extras}
export CGO_ENABLED=0

say() { echo "==> $*" >&2; }
have() { command -v "$1" >/dev/null; }

die() {
  echo "error: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "this needs root, and there is no sudo: $*"
  fi
}

# run_apt waits for any other of these scripts that is installing, and for the system's own updates.
run_apt() {
  as_root env DEBIAN_FRONTEND=noninteractive flock --close /var/lib/apt apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

# need_debian PACKAGE...
need_debian() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing with apt-get: ${missing[*]}"
  run_apt update || say "going on with the package lists at hand"
  run_apt install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# install_system APT DNF PACMAN ZYPPER: the same packages, as each family of systems names them.
# shellcheck disable=SC2086 # each argument is a list
install_system() {
  if have apt-get; then
    need_debian $1
  elif have dnf; then
    as_root dnf install -y $2
  elif have pacman; then
    as_root pacman -S --needed --noconfirm $3
  elif have zypper; then
    as_root zypper --non-interactive install $4
  else
    die "no known package manager: install what Debian calls $1, and run this again"
  fi
}

install_pocl() {
  install_system "pocl-opencl-icd ocl-icd-libopencl1" "pocl ocl-icd" "pocl ocl-icd" "pocl libOpenCL1"
}

# need_conda FOLDER PACKAGE...: packages of conda-forge, in a folder of their own among the extras.
need_conda() {
  local prefix=$extras/$1 client
  shift
  compgen -G "$prefix/conda-meta/${1%%=*}-[0-9]*.json" >/dev/null && return
  client=$(type -P micromamba mamba conda | head -n 1) || true
  if [[ -z $client ]]; then
    say "cannot install $* from conda-forge without micromamba, mamba or conda"
    return 1
  fi
  say "installing from conda-forge into $prefix: $*"
  "$client" create -q -y -p "$prefix" -c conda-forge "$@" >/dev/null
}

# need_go_tool PACKAGE@VERSION: builds a program into $extras/bin, or else into the folder that GOBIN names.
need_go_tool() {
  local path=${1%@*} bin=${GOBIN:-$extras/bin}
  [[ -x $bin/${path##*/} ]] && return
  say "building $1 into $bin"
  GOBIN=$bin go install "$1"
}
unset GOBIN

need_nfpm() { need_go_tool github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0; }

go_at_least() {
  local version
  version=$(cd / && go env GOVERSION 2>/dev/null) || return
  printf '%s\n' "go$1" "${version%% *}" | sort -C -V
}

# need_go puts a Go on the path that can build the project.
need_go() {
  local wanted folder
  wanted=$(awk '$1 == "go" { print $2 }' "$root/go.mod")
  go_at_least "$wanted" && return
  unset GOROOT
  for folder in /usr/local/go/bin "$extras/go/bin"; do
    if PATH=$folder:$PATH go_at_least "$wanted"; then
      PATH=$folder:$PATH
      return
    fi
  done
  say "this machine has no Go $wanted or later"
  if need_conda go "go-nocgo=${wanted%.*}"; then
    PATH=$extras/go/bin:$PATH
    return
  fi
  have go || install_system golang-go golang go go
  # Since 1.21, Go fetches the version that go.mod asks for.
  go_at_least 1.21 || die "$(go version) is too old: install Go from https://go.dev/doc/install, and run this again"
  export GOTOOLCHAIN=go$wanted
}
