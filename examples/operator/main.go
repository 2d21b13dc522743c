// Command operator renders Pages into ConfigMaps. Its tests show how an envtest suite runs on towtank.
package main

import (
	"errors"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

func main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), managerOptions())
	if err == nil {
		err = register(manager)
	}
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func managerOptions() ctrl.Options {
	return ctrl.Options{
		Scheme:                        newScheme(),
		LeaderElection:                true,
		LeaderElectionID:              "page-operator",
		LeaderElectionNamespace:       "default",
		LeaderElectionReleaseOnCancel: true,
	}
}

func register(manager ctrl.Manager) error {
	controller := &renderer{manager.GetClient(), manager.GetEventRecorderFor("page-operator")}
	return errors.Join(
		ctrl.NewControllerManagedBy(manager).For(&Page{}).Owns(&corev1.ConfigMap{}).Complete(controller),
		ctrl.NewWebhookManagedBy(manager).For(&Page{}).WithDefaulter(webhooks{}).WithValidator(webhooks{}).Complete(),
	)
}
