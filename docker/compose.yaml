# A head and any number of workers: docker compose up -d --scale worker=3
x-node: &node
  image: ${ISKRA_IMAGE:-iskra-node}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  shm_size: 1g
  networks: [mpi]
  volumes:
    - data:/data
    - cluster:/cluster

services:
  head:
    <<: *node
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        BASE: ${ISKRA_BASE_IMAGE:-debian:12-slim}
    command: head
  worker:
    <<: *node
    command: worker
    environment:
      SLOTS: ${ISKRA_SLOTS:-}
    depends_on:
      head:
        condition: service_healthy

networks:
  mpi:
    internal: true

volumes:
  data:
  # The keys and the host file, in memory.
  cluster:
    driver_opts:
      type: tmpfs
      device: tmpfs
      o: uid=1000,gid=1000,mode=0700
