resources: [../staging]
namePrefix: prod-
