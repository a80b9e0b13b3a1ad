import javax.tools.ToolProvider;
import org.apache.maven.plugin.AbstractMojo;

/** A Maven plugin that compiles Main.java, so that a build needs only one download. */
public class Build extends AbstractMojo {
  public void execute() {
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "Main.java") != 0) throw new IllegalStateException();
  }
}
