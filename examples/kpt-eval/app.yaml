apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: report
              image: 127.0.0.1:5055/shop/report:2.1
            - name: debug
              image: 127.0.0.1:5055/dev/shell:edge # no pattern matches this one
