# Only the active pod is ever ready, so this leads to it.
apiVersion: v1
kind: Service
metadata:
  name: tenax
spec:
  selector:
    app.kubernetes.io/name: tenax
  ports:
    - name: http
      port: 8787
      targetPort: http
