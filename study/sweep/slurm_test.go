package sweep

import (
	"maps"
	"testing"
	"time"
)

func TestTheLeastOfSlurmsLimitsBoundsAnArray(t *testing.T) {
	for config, want := range map[string]int{
		"MaxArraySize            = 1001\nMaxJobCount             = 10000\n":                   1001,
		"MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=40,defer\n": 40,
		"MaxArraySize = 100001\nMaxJobCount = 500\n":                                          500,
		"MaxArraySize = 0\n": 0,
	} {
		if got := arrayLimitIn(config); got != want {
			t.Errorf("%q gave %d, want %d", config, got, want)
		}
	}
}

func TestTheQueueHoldsOnlyTasksOfSweeps(t *testing.T) {
	got := parseQueue("0 RUNNING lockstep-A\nN/A PENDING lockstep-B\n1-2%1 CANCELLED lockstep-A\n3 SUSPENDED lockstep-A\n0 RUNNING my own job\n")
	if want := (queue{{"lockstep-A", 0}: "RUNNING", {"lockstep-A", 3}: "SUSPENDED"}); !maps.Equal(got, want) {
		t.Errorf("the queue is %v", got)
	}
}

func TestARecordMayAppearAfterItsJobHasCompleted(t *testing.T) {
	c := &session{batch: &batch{sweep: &sweep{Options: Options{Note: func(string) {}}}}}
	a := &attempt{job: job{"lockstep-A", 0}, made: 1}
	// Slurm may also forget the job meanwhile.
	for _, state := range []jobState{completed, ""} {
		if must(t, c.ended(a, state)); a.job == (job{}) {
			t.Fatalf("a job that is %q was given up at once", state)
		}
	}
	a.completed = time.Now().Add(-settleTime)
	if must(t, c.ended(a, completed)); a.job != (job{}) {
		t.Error("the job was never given up")
	}
}
