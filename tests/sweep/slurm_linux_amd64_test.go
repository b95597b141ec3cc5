package sweep

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	osuser "os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
)

// slurmConf has the host's name, the user, the folder, two ports and an address filled in.
// Its node claims enough CPUs for all the tests at once.
const slurmConf = `ClusterName=test
SlurmctldHost=%[1]s(%[6]s)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=%[2]s
SlurmdUser=%[2]s
AuthInfo=socket=%[3]s/munge.socket
StateSaveLocation=%[3]s/state
SlurmdSpoolDir=%[3]s/spool
SlurmctldPidFile=%[3]s/slurmctld.pid
SlurmdPidFile=%[3]s/slurmd.pid
SlurmctldPort=%[4]d
SlurmdPort=%[5]d
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=3
NodeName=node NodeHostname=%[1]s NodeAddr=%[6]s CPUs=16
PartitionName=main Nodes=node Default=YES
PartitionName=hidden Nodes=node Hidden=YES
`

func freePort(u *user) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.must(err)
	defer func() { u.must(listener.Close()) }()
	return listener.Addr().(*net.TCPAddr).Port
}

// loopbackAddress returns the address of the host's name, on which the daemons listen.
func loopbackAddress(u *user, host string) net.IP {
	address, err := net.ResolveIPAddr("ip4", host)
	if err != nil || !address.IP.IsLoopback() {
		stop := u.Skipf
		if os.Getenv("CI") == "true" {
			stop = u.Fatalf
		}
		stop("Slurm would listen beyond loopback; give %s the address 127.0.0.1 in /etc/hosts", host)
	}
	return address.IP
}

// startSlurm starts a cluster of one node, and returns the variable that leads to it.
func startSlurm(t *testing.T) string {
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch"} {
		toolchain.Need(t, program)
	}
	u := &user{T: t, dir: t.TempDir()}
	u.env = []string{"SLURM_CONF=" + u.path("slurm.conf")}
	host, hostErr := os.Hostname()
	me, userErr := osuser.Current()
	u.must(errors.Join(hostErr, userErr, os.WriteFile(u.path("munge.key"), []byte(rand.Text()+rand.Text()), 0o600)))
	host, _, _ = strings.Cut(host, ".")
	u.write("slurm.conf", fmt.Sprintf(slurmConf, host, me.Username, u.dir, freePort(u), freePort(u), loopbackAddress(u, host)))

	daemon := func(name string, args ...string) {
		cmd := exec.Command(name, args...)
		log, err := os.Create(u.path(name + ".log"))
		u.must(err)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.dir, append(os.Environ(), u.env...), log, log
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		u.must(errors.Join(cmd.Start(), log.Close()))
		t.Cleanup(func() {
			_, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()
			if t.Failed() {
				t.Log(u.read(name + ".log"))
			}
		})
	}
	daemon("munged", "--foreground", "--force", "--key-file=munge.key", "--socket="+u.path("munge.socket"), "--pid-file=munge.pid", "--seed-file=munge.seed")
	u.await("munged", func() bool { return len(u.glob("munge.socket")) > 0 })
	daemon("slurmctld", "-D")
	daemon("slurmd", "-D", "-N", "node")
	u.await("the node", func() bool {
		p := u.startProgram("sinfo", "--noheader", "--format=%t")
		return p.Wait() == nil && strings.TrimSpace(p.output.String()) == "idle"
	})
	return u.env[0]
}

// queue returns a line for each job of this user's sweeps that is in one of some states.
func (u *user) queue(states, format string) []string {
	var names []string
	for _, dir := range u.glob("*/slurm/*") {
		names = append(names, filepath.Base(dir))
	}
	return strings.Fields(u.startProgram("squeue", "--noheader", "--all", "--array", "--states="+states, "--format="+format, "--name=none,"+strings.Join(names, ",")).ends(0))
}

func TestSlurm(t *testing.T) {
	cluster := startSlurm(t)
	for name, test := range map[string]func(*user){
		"results equal a local sweep's": slurmEqualsLocal,
		"users' text is not run":        slurmKeepsText,
		"reattaches after a disconnect": slurmReattaches,
		"resubmits lost points":         slurmResubmits,
		"gives up on a point":           slurmGivesUp,
		"cancels on Ctrl-C":             slurmCancels,
		"reports a refusal":             slurmRefuses,
		"outlasts limits and outages":   slurmOutlasts,
	} {
		t.Run(name, func(t *testing.T) { test(newUser(t, cluster)) })
	}
}

func slurmEqualsLocal(u *user) {
	u.writeLaunchFile()
	const line = "--vary clock=1GHz,2GHz --size 64,128 vecadd saxpy.toml -- ./gate"
	u.start("--out out --slurm --threads 2 --sbatch=--comment=mine --sbatch=-phidden "+line).ends(0, "(?s)Submitted 3 jobs.*Submitted 3 jobs.*Submitted 2 jobs")
	u.sameAsFresh("out/results.csv", line)
	if got := u.queue("all", "%k,%P,%c"); !slices.Equal(got, slices.Repeat([]string{"mine,hidden,2"}, 8)) {
		u.Errorf("the jobs' comments, partitions and CPUs are %v", got)
	}
	u.start("--out out "+line).ends(0, runs(0, 8))
}

func slurmKeepsText(u *user) {
	const text = "a b'\"$(touch hit);`touch hit`%j\\\n#SBATCH -x"
	u.write(text+"/lockstep", u.read(lockstep))
	u.startProgram(u.path(text+"/lockstep"), "sweep", "--slurm", "--out", text, "--sbatch=--comment=$(touch hit)", "--",
		"sh", "-c", `printf %s "$0" >seen; exec $PLAIN launches 1`, text).ends(0)
	if seen := u.read("seen"); seen != text || len(u.glob("hit")) > 0 {
		u.Errorf("the program got %q, and the shell made %v", seen, u.glob("hit"))
	}
}

func slurmReattaches(u *user) {
	const line = "--vary clock=1GHz,2GHz,3GHz -- ./gate"
	u.closeGate()
	p := u.start("--out out --slurm --jobs 2 " + line)
	u.awaitGates(2)
	p.signalGroup(syscall.SIGHUP)
	p.ends(-1)

	// This default would hide the jobs. The log shows when the sweep has seen them.
	p = u.startProgram("sh", "-c", `SQUEUE_PARTITION=hidden exec "$0" sweep --out out --slurm $1 2>log`, lockstep, line)
	u.await("the sweep", func() bool { return len(u.glob("log")) > 0 && strings.Contains(u.read("log"), "Reattached to 3 jobs") })
	if pending := u.queue("pending", "%r"); !slices.Equal(pending, []string{"JobArrayTaskLimit"}) {
		u.Errorf("with --jobs 2, the jobs that wait are %v", pending)
	}
	u.openGate()
	p.ends(0)
	if jobs := u.queue("all", "%i"); len(jobs) != 3 || len(u.started()) != 3 {
		u.Errorf("three points took the jobs %v and the runs %v", jobs, u.started())
	}
	u.sameAsFresh("out/results.csv", line)
}

func slurmResubmits(u *user) {
	const line = "--vary clock=1GHz,2GHz,3GHz -- ./gate"
	u.closeGate()
	p := u.start("--out out --slurm --jobs 1 " + line)
	u.awaitGates(1)
	// One job is running, and two have not started.
	u.startProgram("scancel", u.queue("all", "%F")[0]).ends(0)
	u.awaitGates(2)
	u.openGate()
	p.ends(0, `Task 0 of \S+ is lost \(CANCELLED\)`, `Task 2 of \S+ is lost`)
	u.sameAsFresh("out/results.csv", line)
}

func slurmGivesUp(u *user) {
	// The program's parent is its keeper, whose parent is the worker.
	u.write("killer", "#!/bin/sh\necho $$ >>started\nkill -9 $(cut -d' ' -f4 /proc/$PPID/stat)\n")
	u.start("--out out --slurm --size 64 vecadd -- ./killer").ends(3, `lost 3 times \(FAILED\)`)
	u.column("status", "ok failed")
	if runs := len(u.started()); runs != 3 {
		u.Errorf("the point ran %d times", runs)
	}
}

func slurmCancels(u *user) {
	u.closeGate()
	bystander := strings.TrimSpace(u.startProgram("sbatch", "--parsable", "--hold", "--wrap=true").ends(0))
	const line = "--vary clock=1GHz,2GHz,3GHz,4GHz -- ./gate"
	p := u.start("--out out --slurm --jobs 1 " + line)
	u.awaitGates(2)
	p.signalGroup(syscall.SIGINT)
	p.ends(130, "0 of 4 points are saved")
	u.await("the jobs to end", func() bool { return len(u.queue("pending,running,completing", "%i")) == 0 })
	u.awaitNoGate()
	u.startProgram("squeue", "--noheader", "--format=%T", "--jobs="+bystander).ends(0, "PENDING")
	u.openGate()
	u.start("--out out "+line).ends(0, runs(4, 0))
}

func slurmRefuses(u *user) {
	u.start("--out out --slurm --sbatch=--partition=none --size 64 vecadd").ends(2, "sbatch failed.*invalid partition")
}

// Limits on a user's jobs need an accounting database, so a script in front of
// sbatch gives Slurm's answer to an array of more than one job.
func slurmOutlasts(u *user) {
	for name, script := range map[string]string{
		"sbatch": `case "$*" in *--array=0-0*) ;; *) echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1;; esac`,
		"squeue": `echo >>asked; [ $(wc -l <asked) != 2 ] || { echo "Unable to contact slurm controller" >&2; exit 1; }`,
	} {
		u.write("bin/"+name, fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", script, toolchain.Need(u, name)))
	}
	u.env = append(u.env, "PATH="+u.path("bin")+":"+os.Getenv("PATH"))
	u.start("--out out --slurm --vary clock=1GHz,2GHz --size 64 vecadd").ends(0, "(?s)Submitted 1 job .*Submitted 1 job .*does not answer")
	u.column("status", "ok ok")
}
