/** Prints the most heap that this JVM will use, in bytes. */
public final class Heap {
    public static void main(String[] arguments) {
        System.out.println(Runtime.getRuntime().maxMemory());
    }
}
