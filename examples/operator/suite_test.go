package main

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// cluster is a control plane with the operator running on it. It starts so quickly that each test has its own.
type cluster struct {
	client.Client
	config       *rest.Config
	stopOperator func()
	warnings     []string
}

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	m.Run()
}

func newEnvironment() *envtest.Environment {
	return &envtest.Environment{
		CRDDirectoryPaths:     []string{"config/crd.yaml"},
		WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{"config/webhooks.yaml"}},
	}
}

func startCluster(t *testing.T) *cluster {
	environment := newEnvironment()
	flags := environment.ControlPlane.GetAPIServer().Configure()
	flags.Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	// Only the real programs heed this: with an etcd before 3.5.13, their cache fails some watches.
	flags.Set("watch-cache", "false")
	config, err := environment.Start()
	must(t, err)
	t.Cleanup(func() { must(t, environment.Stop()) })

	c := &cluster{config: config}
	admin := rest.CopyConfig(config)
	admin.WarningHandler = c
	c.Client, err = client.New(admin, client.Options{Scheme: newScheme()})
	must(t, err)

	serving := environment.WebhookInstallOptions
	server := webhook.NewServer(webhook.Options{
		Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir,
	})
	manager := newManager(t, c.operatorUser(t, environment), server)
	must(t, register(manager))
	c.stopOperator = run(t, manager)
	eventually(t, "the webhooks answer", func() bool { return server.StartedChecker()(nil) == nil })
	eventually(t, "the operator leads", func() bool { return leads(manager) })
	return c
}

// operatorUser has only the rights in config/role.yaml.
func (c *cluster) operatorUser(t *testing.T, environment *envtest.Environment) *rest.Config {
	var role rbacv1.ClusterRole
	text, err := os.ReadFile("config/role.yaml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &role))
	must(t, c.Create(t.Context(), &role))
	must(t, c.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: ctrl.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: role.Name}},
	}))
	user, err := environment.AddUser(envtest.User{Name: role.Name}, c.config)
	must(t, err)
	return user.Config()
}

func (c *cluster) HandleWarningHeader(_ int, _, text string) {
	c.warnings = append(c.warnings, text)
}

func newManager(t *testing.T, config *rest.Config, server webhook.Server) ctrl.Manager {
	options, retry, repeatsNames := managerOptions(), 50*time.Millisecond, true
	options.RetryPeriod = &retry
	options.Controller.SkipNameValidation = &repeatsNames
	options.Metrics.BindAddress = "0"
	options.WebhookServer = server
	manager, err := ctrl.NewManager(config, options)
	must(t, err)
	return manager
}

// run keeps the manager going until stop is called or the test ends.
func run(t *testing.T, manager ctrl.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- manager.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-ended)
	})
	t.Cleanup(stop)
	return stop
}

func leads(manager ctrl.Manager) bool {
	select {
	case <-manager.Elected():
		return true
	default:
		return false
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	check := func(context.Context) (bool, error) { return holds(), nil }
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 30*time.Second, true, check) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
