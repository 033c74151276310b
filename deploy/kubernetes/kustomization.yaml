# kubectl create secret generic vantage3d --from-literal=api-key=KEY
# kubectl apply -k deploy/kubernetes
resources: [service.yaml, redis.yaml]
images:
  - {name: vantage3d, newName: vantage3d, newTag: latest}  # the image that you built and pushed
