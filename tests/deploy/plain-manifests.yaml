# What the Kustomize folders of earlier releases deployed. test_helm.py upgrades from it.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    pod-security.kubernetes.io/enforce: restricted
  name: vecbench
---
apiVersion: v1
kind: Service
metadata:
  name: vecbench-hub
  namespace: vecbench
spec:
  ports:
  - name: http
    port: 8080
    targetPort: http
  selector:
    app.kubernetes.io/name: vecbench-hub
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: vecbench-hub
  namespace: vecbench
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 50Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vecbench-hub
  namespace: vecbench
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: vecbench-hub
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vecbench-hub
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - serve
        - --listen
        - 0.0.0.0:8080
        - --node
        - hub
        - --token-file
        - /secrets/tokens
        image: vecbench:0.2.0
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: http
          timeoutSeconds: 5
        name: hub
        ports:
        - containerPort: 8080
          name: http
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          timeoutSeconds: 5
        resources:
          limits:
            memory: 2Gi
          requests:
            cpu: 500m
            memory: 300Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 2
        volumeMounts:
        - mountPath: /data
          name: data
        - mountPath: /secrets
          name: tokens
          readOnly: true
      enableServiceLinks: false
      securityContext:
        fsGroup: 10001
        runAsGroup: 10001
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 45
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: vecbench-hub
      - name: tokens
        secret:
          secretName: vecbench-hub
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: vecbench-node
  namespace: vecbench
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: vecbench-node
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vecbench-node
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - serve
        - --upstream
        - http://vecbench-hub:8080
        - --client-token-file
        - /secrets/node
        env:
        - name: NVIDIA_VISIBLE_DEVICES
          value: all
        - name: VECBENCH_NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: vecbench:0.2.0
        name: node
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 10m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /data
          name: data
        - mountPath: /secrets
          name: token
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        nvidia.com/gpu.present: "true"
      runtimeClassName: nvidia
      securityContext:
        fsGroup: 10001
        runAsGroup: 10001
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 45
      tolerations:
      - key: nvidia.com/gpu
        operator: Exists
      volumes:
      - emptyDir: {}
        name: data
      - name: token
        secret:
          secretName: vecbench-node
