# One image for the head and the workers. Build it from the project's root.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-deps scripts/
RUN scripts/install-deps
COPY . .
RUN cmake -S . -B build -G Ninja -DISKRA_BUILD_TESTS=OFF \
 && cmake --build build --parallel "$(nproc)" --target iskra bike-sharing titanic brooklyn \
 && strip build/bin/*
# The libraries' packages have other names in each release of the base.
RUN mkdir debian && touch debian/control \
 && dpkg-shlibdeps -O build/bin/* | sed 's/^[^=]*=//' > /libraries

FROM ${BASE}
COPY --from=build /libraries /tmp/
# The package makes host keys as it installs, and no key may stay in an image.
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends \
      "openmpi-bin, openssh-server, iproute2, $(cat /tmp/libraries)" \
 && rm -rf /etc/ssh/ssh_host_* /var/lib/apt/lists/* /tmp/libraries
RUN useradd --uid 1000 --create-home iskra && install -d -o iskra -g iskra /data /cluster
COPY --from=build /src/build/bin/ /usr/local/bin/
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
