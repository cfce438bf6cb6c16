# One image for the head and the workers. Build it from the project's root.
ARG BASE=debian:12-slim

FROM ${BASE} AS runtime
# The package makes host keys as it installs, and no key may stay in an image.
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      openmpi-bin openssh-server libboost-serialization1.81.0 libfmt9 libhwy1 libisal2 \
      libsimdjson14 libxxhash0 libzstd1 zlib1g \
 && rm -rf /etc/ssh/ssh_host_* /var/lib/apt/lists/*

FROM runtime AS build
WORKDIR /src
COPY scripts/install-deps scripts/
RUN scripts/install-deps
COPY . .
RUN cmake -S . -B build -G Ninja -DISKRA_BUILD_TESTS=OFF \
 && cmake --build build --parallel "$(nproc)" \
 && cmake --install build --prefix /staged --strip

FROM runtime
RUN useradd --uid 1000 --create-home iskra && install -d -o iskra -g iskra /data /cluster
COPY --from=build /staged/bin/ /usr/local/bin/
COPY docker/node /usr/local/bin/
COPY docker/sshd_config /etc/ssh/sshd_config
COPY docker/ssh_config /etc/ssh/ssh_config
# Containers may not read each other's memory, share their cores, and have names that Open MPI's
# usual way of shortening host lists garbles.
ENV OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_regx=naive
USER iskra
WORKDIR /data
HEALTHCHECK --interval=5s --timeout=5s --start-period=20s CMD ["ssh", "localhost", "true"]
ENTRYPOINT ["node"]
CMD ["head"]
