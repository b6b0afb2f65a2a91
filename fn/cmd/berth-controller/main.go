// Command berth-controller applies a WorkloadPolicy inside a cluster, as objects
// are deployed and on a schedule. docs/reference/controller.md is its manual.
package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"berth.fn/berth/fn/internal/controller"
	"berth.fn/berth/fn/internal/problem"
)

// version is set by the linker.
var version = "devel"

func main() {
	// berth logs through slog, controller-runtime through logr, and client-go through klog. All
	// three are sent to one handler, which writes JSON lines.
	handler := slog.NewJSONHandler(os.Stderr, nil)
	slog.SetDefault(slog.New(handler))
	log.SetLogger(logr.FromSlogHandler(handler))
	klog.SetSlogLogger(slog.Default())

	if err := command().ExecuteContext(signals.SetupSignalHandler()); err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var options controller.Options
	cmd := &cobra.Command{
		Use:           "berth-controller --config FILE",
		Short:         "Apply a WorkloadPolicy inside a cluster, on deployment and on a schedule",
		Version:       version,
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Config == "" {
				return problem.Errorf("--config is required").Fix("give it a file with a WorkloadPolicy")
			}
			if options.UpdateEvery < 0 {
				return problem.Errorf("--update-every is negative").Fix("give a duration such as 1h, or 0 for no schedule")
			}
			slog.Info("starting", "version", version)
			return controller.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Config, "config", "", "the `FILE` with the policy, which is reloaded when it changes")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "connect by this `FILE` instead of as the pod's service account")
	flags.StringVar(&options.Listen, "listen", ":9443", "the `ADDRESS` of the webhook, the probes and the metrics")
	flags.StringVar(&options.CertDir, "cert-dir", "", "serve tls.crt and tls.key from `DIR` instead of making a certificate")
	flags.DurationVar(&options.UpdateEvery, "update-every", time.Hour, "the `DURATION` between checks for moved tags; 0 turns them off")
	flags.BoolVar(&options.LeaderElect, "leader-elect", false, "run the schedule on one replica only")
	flags.BoolVar(&options.Pods, "pods", false, "also edit the new Pods of workloads that operators own")
	return cmd
}
