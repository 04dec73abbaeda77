import de.be4.classicalb.core.parser.analysis.prolog.RecursiveMachineLoader;
import de.be4.classicalb.core.parser.exceptions.BCompoundException;
import java.io.File;

/** Loads each machine, with those that it names, as ProB does. Prints a line for each. */
class ParseWithProB {
    public static void main(String[] paths) {
        for (String path : paths) {
            try {
                RecursiveMachineLoader.loadFile(new File(path));
                System.out.println("accepted");
            } catch (BCompoundException error) {
                System.out.println(path + ": " + error.getMessage().replace('\n', ' '));
            }
        }
    }
}
