/** The Minecraft version that the game, the proxy and the player speak. */
export const VERSION = "1.21.4";
