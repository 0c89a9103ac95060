# The .deb and the .rpm. scripts/release runs nfpm in the folder where it has laid out their files.
name: adit
version: ${VERSION}
arch: ${ARCH}
section: utils
maintainer: The Adit authors
license: MIT
description: |
  GPU miner for Equihash, KawPow, Groestl, SHA-256 and Keccak coins
  Mines on Intel Arc, AMD and NVIDIA cards through OpenCL, with no fee.
  Installing it starts nothing: its systemd units are not enabled.

contents:
  - { src: program/adit, dst: /usr/bin/adit, file_info: { mode: 0755 } }
  - { src: usr, dst: /usr, type: tree }
  - { src: manual, dst: /usr/share/doc/adit, type: tree }
  - { src: manual/LICENSE, dst: /usr/share/doc/adit/copyright, packager: deb }
  - { dst: /etc/adit, type: dir }

overrides:
  deb:
    depends: [libc6]
    recommends: [ocl-icd-libopencl1 | libopencl1]
  rpm:
    depends: [glibc]
    recommends: ["libOpenCL.so.1()(64bit)"]
