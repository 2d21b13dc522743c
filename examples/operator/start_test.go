package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// BenchmarkStart reports the median time of envtest's Start, with this operator's CRD and webhooks. The real programs
// in TOWTANK_PROGRAMS and towtank in KUBEBUILDER_ASSETS take turns.
func BenchmarkStart(b *testing.B) {
	realFolder, towtankFolder := os.Getenv("TOWTANK_PROGRAMS"), os.Getenv("KUBEBUILDER_ASSETS")
	if realFolder == "" || towtankFolder == "" {
		b.Fatal("set TOWTANK_PROGRAMS to the real programs' folder, and KUBEBUILDER_ASSETS to towtank's")
	}
	var onReal, onTowtank []float64
	for b.Loop() {
		onReal = append(onReal, millisecondsToStart(b, realFolder))
		onTowtank = append(onTowtank, millisecondsToStart(b, towtankFolder))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(onReal), "real-ms")
	b.ReportMetric(median(onTowtank), "towtank-ms")
	b.ReportMetric(median(onReal)/median(onTowtank), "times-sooner")
}

func millisecondsToStart(b *testing.B, folder string) float64 {
	environment := newEnvironment()
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: filepath.Join(folder, "etcd")}
	environment.ControlPlane.GetAPIServer().Path = filepath.Join(folder, "kube-apiserver")
	began := time.Now()
	_, err := environment.Start()
	took := time.Since(began)
	must(b, err)
	must(b, environment.Stop())
	return took.Seconds() * 1000
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
