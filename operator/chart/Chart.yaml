apiVersion: v2
name: spawngate
description: Runs private Minecraft servers, lobbies and minigames on demand
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [minecraft, operator]
