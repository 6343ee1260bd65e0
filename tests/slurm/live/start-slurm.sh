#!/usr/bin/env bash
# Starts a real Slurm of four nodes with accounting, as root: start-slurm.sh PREFIX FOLDER
# PREFIX is where get-slurm.sh has unpacked it. `FOLDER/client COMMAND` runs a command that can reach the cluster,
# `FOLDER/in COMMAND` runs one among its daemons, and `FOLDER/down` ends it all.
# Slurm listens on every address, so it gets namespaces of its own: only loopback is there, and nothing outlives them.
set -euo pipefail
p=$(cd "${1:?usage: start-slurm.sh PREFIX FOLDER}" && pwd)
mkdir -p "${2:?usage: start-slurm.sh PREFIX FOLDER}"/{state,spool,log,dev,work,db}
d=$(cd "$2" && pwd)
chmod 1777 "$d/work"
for n in 0 1 2 3; do mknod "$d/dev/gpu$n" c 1 3; done # each is the null device
(umask 077; head -c 128 /dev/urandom >"$d/munge.key")

node="NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=8000"
cat >"$d/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$d/munge.sock
PluginDir=$p/plugins
PlugStackConfig=/dev/null
StateSaveLocation=$d/state
SlurmdSpoolDir=$d/spool/%n
SlurmctldPidFile=$d/log/ctld.pid
SlurmdPidFile=$d/log/%n.pid
SlurmctldLogFile=$d/log/ctld.log
SlurmdLogFile=$d/log/%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
DefMemPerCPU=100
PriorityType=priority/multifactor
ReturnToService=2
KillWait=30
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$d/munge.sock
AccountingStorageTRES=gres/gpu
AccountingStorageEnforce=associations,limits,qos
GresTypes=gpu
NodeName=n[1-2] $node Port=[17001-17002] Gres=gpu:a100:4 Features=fast,ib
NodeName=n[3-4] $node Port=[17003-17004] Gres=gpu:v100:4 Features=ib
PartitionName=main Nodes=n[1-4] Default=YES
PartitionName=half Nodes=n[3-4]
CONF
printf "NodeName=%s Name=gpu Type=%s File=$d/dev/gpu[0-3]\n" "n[1-2]" a100 "n[3-4]" v100 >"$d/gres.conf"
echo CgroupPlugin=disabled >"$d/cgroup.conf"
(umask 077; printf '%s\n' DbdHost=localhost SlurmUser=root AuthType=auth/munge "AuthInfo=socket=$d/munge.sock" \
    "PluginDir=$p/plugins" "PidFile=$d/log/dbd.pid" StorageType=accounting_storage/mysql StorageHost=127.0.0.1 >"$d/slurmdbd.conf")

# Without the second loopback address, getaddrinfo thinks that there is no IPv4, and slurmctld exits.
PATH=$p/bin:$PATH setsid unshare --net --pid --fork --kill-child --mount-proc bash -c \
    'ip link set lo up; ip addr add 127.0.0.2/8 dev lo; touch "$0/log/ready"; sleep 3600 & wait $!' "$d" \
    </dev/null >"$d/log/holder" 2>&1 &
until [[ -e $d/log/ready ]]; do kill -0 $!; sleep .05; done
first=$(pgrep -P $!)
cat >"$d/in" <<IN
#!/bin/sh
exec nsenter -t $first -n -m -p --wd="$d/work" env SLURM_CONF="$d/slurm.conf" PATH="$p/bin:\$PATH" "\$@"
IN
sed 's/ -m -p / /' "$d/in" >"$d/client"
printf '#!/bin/sh\nrm "$0"; kill -9 %s\n' "$first" >"$d/down"
chmod +x "$d/in" "$d/client" "$d/down"
trap 'tail -n 5 "$d"/log/*.out >&2; "$d/down"' ERR

start() { "$d/in" setsid -f "$@" </dev/null >>"$d/log/$1.out" 2>&1; }
await() {
    local end=$((SECONDS + 120))
    until "$d/in" timeout 10 sh -c "$1" >/dev/null 2>&1; do
        ((SECONDS < end)) || { echo "never true: $1" >&2; return 1; }
        sleep .1
    done
}

start munged -F -f --key-file "$d/munge.key" --socket "$d/munge.sock" --pid-file "$d/log/munge.pid" --seed-file "$d/log/seed"
db=(mariadbd --no-defaults --user=root --datadir="$d/db" --basedir="$p/root/usr" --innodb-flush-log-at-trx-commit=0
    --innodb-log-file-size=8M)
# slurmdbd lists associations through a stored procedure, which needs MariaDB's own tables.
{ printf '%s\n' 'create database mysql;' 'use mysql;'; cat "$p/root/usr/share/mariadb/mariadb_system_tables.sql"; } |
    "$d/in" "${db[@]}" --bootstrap >"$d/log/bootstrap.out" 2>&1
start "${db[@]}" --skip-grant-tables --bind-address=127.0.0.1 --socket="$d/db.sock"
await "test -S '$d/munge.sock' -a -S '$d/db.sock'"
start slurmdbd -D
await "sacctmgr -n show cluster"
"$d/in" sacctmgr -Q -i add cluster test >/dev/null
start slurmctld -D -c -i
await "scontrol ping"
for n in n1 n2 n3 n4; do start slurmd -D -N $n -d "$p/bin/slurmstepd"; done
await '[ "$(sinfo -h -p main -t idle -o "%D %t")" = "4 idle" ]'
