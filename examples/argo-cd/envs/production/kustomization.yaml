resources:
  - ../staging
images:
  - name: nginx
    newTag: "1.27"
