apiVersion: v1
kind: Service
metadata:
  name: whyso
spec:
  ports:
    - {name: http, port: 80, targetPort: http}
