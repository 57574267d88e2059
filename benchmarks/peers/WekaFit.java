import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import weka.classifiers.AbstractClassifier;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/** Prints the CPU seconds of each of several fits: WekaFit FILE.arff CLASSIFIER REPEATS. */
public class WekaFit {
    public static void main(String[] arguments) throws Exception {
        Instances data = DataSource.read(arguments[0]);
        data.setClassIndex(data.numAttributes() - 1);
        // Only this thread is timed, so Weka is not charged for the JIT or the garbage collector.
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (int left = Integer.parseInt(arguments[2]); left > 0; left--) {
            long started = clock.getCurrentThreadCpuTime();
            AbstractClassifier.forName(arguments[1], new String[0]).buildClassifier(data);
            System.out.println((clock.getCurrentThreadCpuTime() - started) / 1e9);
        }
    }
}
