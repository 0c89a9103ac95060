# shellcheck shell=bash
# The heavy extras: other people's pools, nodes, runtimes and compilers that some tests run against.
# What Debian has is installed on the system, and the rest under $extras, where internal/testenv looks.
# shellcheck disable=SC2154 # setup.sh sets root and extras

extra_packages=(
  # Kernels: races, and Arc's and AMD's compilers.
  oclgrind intel-opencl-icd clang-15 rocm-device-libs
  # Pools and nodes.
  g++ make libsodium-dev libboost-dev libboost-system-dev litecoind
  # The page and the packages.
  chromium fonts-dejavu-core wine wine64 binutils git curl jq zip unzip rpm
  # The completion scripts.
  zsh fish
)

# The pools are Node programs among the public test data. Their native hashes are built here.
need_pools() {
  local from=${ADIT_SHARED:-$root/../shared}/counterparts to=$extras/counterparts headers
  if [[ ! -d $from ]]; then
    say "no third-party pools: $from is not there"
    return
  fi
  mkdir -p "$to"
  install -m 755 "$from"/*.js "$from"/*.sh "$from"/*.json "$to"
  cd "$to" || return
  node -e 'require("bignum"); require("foundation-multi-hashing"); require("multi-hashing")' 2>/dev/null && return
  say "building the third-party pools in $to"
  npm ci --silent --ignore-scripts --no-audit --no-fund
  headers=$(dirname "$(dirname "$(readlink -f "$(command -v node)")")")
  # Node 20's headers need C++17. With strict aliasing, gcc 12 builds a scrypt that gives wrong hashes.
  npm_config_nodedir=$headers CXXFLAGS='-std=c++17 -fno-strict-aliasing' CFLAGS=-fno-strict-aliasing \
    npm rebuild bignum foundation-multi-hashing multi-hashing >/dev/null
}

# Prometheus is unpacked, because installing it would start a service.
need_prometheus() {
  local to=$extras/prometheus
  [[ -x $to/usr/bin/promtool ]] && return
  say "unpacking Debian's Prometheus into $to"
  mkdir -p "$to"
  cd "$to" || return
  apt-get download -qq prometheus 2>/dev/null || { run_apt update && apt-get download -qq prometheus; }
  dpkg -x prometheus_*.deb .
  rm prometheus_*.deb
}

# Go asks Windows for random bytes through a library that Wine 8 lacks. Ours forwards to an older call.
need_wine_prefix() {
  local prefix=$extras/wine
  local library=$prefix/drive_c/windows/system32/bcryptprimitives.dll
  [[ -f $library ]] && return
  say "making a Wine prefix in $prefix"
  WINEPREFIX=$prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' wineboot --init 2>/dev/null
  WINEPREFIX=$prefix wineserver --wait
  [[ -f $library ]] && return
  printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$prefix/random.def"
  ld -m i386pep --shared --entry 0 -o "$library" "$prefix/random.def"
}

# need_extras downloads in the background while the compilers have the processor.
need_extras() {
  local job jobs=()
  have apt-get || die "the extras are installed on Debian only; without --extras, their tests are skipped"
  have npm || extra_packages+=(nodejs npm libnode-dev)
  mkdir -p "$extras"
  ((EUID == 0)) || as_root true # asks for the password before anything runs in the background
  (
    need_debian "${extra_packages[@]}"
    need_prometheus
    need_wine_prefix
    need_pools
  ) &
  jobs+=($!)
  (need_conda intel-cpu intel-opencl-rt || [[ ${CI-} != true ]]) &
  jobs+=($!)
  GOBIN=$extras/counterparts/bin need_go_tool github.com/btcsuite/btcd@v0.26.2
  need_nfpm
  for job in "${jobs[@]}"; do
    wait "$job" || die "an extra could not be installed: see above"
  done
}
