# Needs the Secrets crabtrap-ca and crabtrap-settings, and the ConfigMap crabtrap-policies: see docs/deploy.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: crabtrap
spec:
  serviceName: crabtrap-pods
  replicas: 2
  selector:
    matchLabels: { app: crabtrap }
  template:
    metadata:
      labels: { app: crabtrap }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be named CRABTRAP_*, like the settings
      terminationGracePeriodSeconds: 40 # 5 for preStop, and 20 for the requests under way
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: crabtrap
          image: registry.example.com/crabtrap
          env:
            # The volume's root belongs to root, so the home is a folder within it.
            - { name: CRABTRAP_HOME, value: /var/lib/crabtrap/home }
            - { name: CRABTRAP_CA_CERT, value: /etc/crabtrap/ca/tls.crt }
            - { name: CRABTRAP_CA_KEY, value: /etc/crabtrap/ca/tls.key }
            - { name: CRABTRAP_PUBLIC_URL, value: "http://127.0.0.1:8081" } # through kubectl port-forward
          envFrom:
            - secretRef: { name: crabtrap-settings }
          ports:
            - { name: proxy, containerPort: 8080 }
            - { name: admin, containerPort: 8081 }
          startupProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # New connections still arrive until every node has dropped this pod from the Service.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/crabtrap }
            - { name: ca, mountPath: /etc/crabtrap/ca, readOnly: true }
            - { name: policies, mountPath: /etc/crabtrap/policies, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: ca
          secret: { secretName: crabtrap-ca, defaultMode: 288 } # 0440
        - name: policies
          configMap: { name: crabtrap-policies }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi } # the journal stops at 1 GiB
---
apiVersion: v1
kind: Service
metadata:
  name: crabtrap
spec:
  selector: { app: crabtrap }
  ports:
    - { name: proxy, port: 8080, targetPort: proxy }
---
apiVersion: v1
kind: Service
metadata:
  name: crabtrap-pods
spec:
  clusterIP: None
  selector: { app: crabtrap }
  ports:
    - { name: admin, port: 8081, targetPort: admin }
---
# An agent reaches the proxy's port and nothing else. That includes DNS, whose queries can carry data out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: crabtrap-agents
spec:
  podSelector:
    matchLabels: { crabtrap: agent }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app: crabtrap }
      ports:
        - { protocol: TCP, port: 8080 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: crabtrap
spec:
  podSelector:
    matchLabels: { app: crabtrap }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { crabtrap: agent }
      ports:
        - { protocol: TCP, port: 8080 }
