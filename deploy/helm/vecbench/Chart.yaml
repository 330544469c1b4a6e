apiVersion: v2
name: vecbench
description: A vecbench hub, and a pod on each GPU node that reports to it.
version: 0.2.0
appVersion: 0.2.0
