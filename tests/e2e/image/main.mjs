// One image stands in for the game's and for the proxy's.
await import(process.env.SPAWNERY_PROXY ? "./proxy.mjs" : "./game.mjs");
