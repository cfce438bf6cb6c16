#!/usr/bin/env bash
# Runs an Iskra program until it is done, over as many allocations as that takes:
#   sbatch [--nodes N] [--time T] job.sbatch PROGRAM [ARG]...
#SBATCH --job-name=iskra
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=16
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Keep the allocation when a node fails, and give notice before the time is up.
#SBATCH --no-kill
#SBATCH --signal=B:USR1@90
set -uo pipefail

most_requeues=10
lost_status=75

requeue() {
  if ((${SLURM_RESTART_COUNT:-0} >= most_requeues)); then
    echo "error: $1, and the job has been requeued $most_requeues times; submit it again to resume" >&2
    exit "$lost_status"
  fi
  echo "note: $1; requeueing the job" >&2
  scontrol requeue "$SLURM_JOB_ID"
  exit "$lost_status"
}
# The ranks end first, or the launcher would take the requeue for a loss and start them again.
trap 'kill $!; wait $!; requeue "the time is nearly up"' USR1

# In the background, since a shell takes no signal while a command runs.
iskra run --checkpoints "${ISKRA_CHECKPOINTS:-checkpoints}" -- "$@" &
wait $!
status=$?
((status != lost_status)) || requeue "too many ranks were lost"
exit "$status"
