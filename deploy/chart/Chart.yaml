apiVersion: v2
name: giveway
description: Decides who has to give way on a shared cluster, and says why
version: 0.1.0
appVersion: 0.1.0
