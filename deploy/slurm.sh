#!/bin/bash
# One shard of a stress campaign per array task. Submit it from a folder that
# every node shares, and join the shards when they have ended:
#
#   job=$(sbatch --parsable deploy/slurm.sh)
#   sbatch --dependency="afterany:$job" --wrap "lockstep merge lockstep-out/$job --out lockstep-out/$job/merged"
#
# LOCKSTEP (the binary), BUDGET, SEED and OUT may be set in the environment, and
# arguments go to `lockstep stress`. Keep --time above the budget.
#
# --requeue is for a task that was preempted or lost its node. Exit statuses 1 to 3
# are answers: a cluster that requeues on them would spend the whole budget again.

#SBATCH --job-name=lockstep
#SBATCH --array=0-7
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=08:15:00
#SBATCH --requeue
#SBATCH --open-mode=append

set -euo pipefail

job=${SLURM_ARRAY_JOB_ID:?submit this script with sbatch, as a job array}

# lockstep reads its shard from the array's variables. A requeued task resumes from its folder.
exec "${LOCKSTEP:-lockstep}" stress \
	--budget "${BUDGET:-8h}" \
	--seed "${SEED:-$job}" \
	--workers "${SLURM_CPUS_PER_TASK:-1}" \
	--out "${OUT:-lockstep-out/$job}/shard-$SLURM_ARRAY_TASK_ID" \
	"$@"
